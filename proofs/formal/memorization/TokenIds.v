(** A direction and a radius that give each token a number of its own. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot Sequences.
From Lemmaformer Require Import Direction.
From Lemmaformer Require Export Lemma19.
Import ListNotations.
Open Scope R_scope.

Lemma token_direction_exists d n N X : (1 <= d)%nat -> exists u, token_direction d n N X u.
Proof.
  intros Hd. destruct (direction_exists d (all_tokens n N X) Hd) as (u & Hu & _). exists u.
  unfold all_tokens at 1, positions in Hu. now rewrite map_length, prod_length, !seq_length in Hu.
Qed.

Lemma run_id_neuron d S r' u v i : run_affine (id_neuron d S r' u) v i = S * dot d u v + r'.
Proof. now rewrite <- dot_scale_left. Qed.

Lemma id_neuron_le d S r' u c :
  square d u = 1 -> 0 <= S <= c -> 0 <= r' <= c -> affine_le (id_neuron d S r' u) c.
Proof.
  intros Hu HS Hr. split.
  - intros i j _ Hj. pose proof (unit_entry d u j Hu Hj). simpl. split_Rabs; nra.
  - intros i _. apply Rabs_le. simpl. lra.
Qed.

Lemma token_id_of_token d r r' u X k :
  token_id d r r' u (vector (token d X k)) = token_id d r r' u (column X k).
Proof. unfold token_id. do 3 f_equal. apply dot_ext; [easy | apply token_entry]. Qed.

Lemma token_id_le d r r' u v s : square d u = 1 -> 0 < r -> 0 <= r' -> magnitude d v <= s * r ->
  0 <= token_id d r r' u v <= (s + 1) * r'.
Proof.
  intros Hu Hr Hr' Hv. split; [apply Rmax_r|].
  pose proof (shadow_short d u v Hu) as H. pose proof (magnitude_nonneg d v).
  assert (0 <= r' / r) by (apply Rle_mult_inv_pos; lra).
  replace ((s + 1) * r') with (r' / r * (s * r) + r') by (field; lra).
  apply Rmax_lub; split_Rabs; nra.
Qed.

(** On tokens of length at most r the ReLU does nothing. *)
Lemma token_id_linear d r r' u v : square d u = 1 -> 0 < r -> 0 <= r' -> magnitude d v <= r ->
  token_id d r r' u v = r' / r * dot d u v + r'.
Proof.
  intros Hu Hr Hr' Hv. apply Rmax_left. pose proof (shadow_short d u v Hu).
  assert (0 <= r' / r) by (apply Rle_mult_inv_pos; lra).
  replace r' with (r' / r * r) at 2 by (field; lra). split_Rabs; nra.
Qed.

Section Separated.
  Variables (d n N : nat) (r phi : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HN : (1 <= N)%nat).
  Hypotheses (Hr : 0 < r) (Hphi : 0 < phi).
  Let r' := id_radius d n N r phi.

  Lemma id_radius_large : INR N ^ 2 * (r / phi) <= r'.
  Proof.
    apply INR_ge_1 in Hd, Hn, HN. pose proof PI_above_3.
    assert (1 <= sqrt (PI * INR d / 2)) by (rewrite <- sqrt_1; apply sqrt_le_1_alt; nra).
    assert (1 <= INR n ^ 2) by nra. assert (1 <= INR n ^ 2 * sqrt (PI * INR d / 2)) by nra.
    assert (0 < r / phi) by now apply Rdiv_lt_0_compat.
    assert (0 <= INR N ^ 2 * (r / phi)) by nra.
    replace r' with (INR n ^ 2 * sqrt (PI * INR d / 2) * (INR N ^ 2 * (r / phi)))
      by (unfold r', id_radius; field; lra).
    nra.
  Qed.

  Lemma id_radius_pos : 0 < r'.
  Proof.
    eapply Rlt_le_trans; [|apply id_radius_large]. apply INR_ge_1 in HN.
    apply Rmult_lt_0_compat; [nra | now apply Rdiv_lt_0_compat].
  Qed.

  (** S turns the least distance that Lemma 16 leaves into 2. *)
  Lemma stretched_gap : r' / r * (shadow_factor d (N * n) * phi) = 2.
  Proof.
    apply INR_ge_1 in Hd, Hn, HN. pose proof PI_RGT_0.
    transitivity (sqrt (PI * INR d / 2) * sqrt (8 / (PI * INR d))).
    - unfold r', id_radius, shadow_factor. rewrite mult_INR. field. lra.
    - rewrite <- sqrt_mult_alt, <- (sqrt_square 2) at 1 by nra.
      rewrite sqrt_square by lra. rewrite <- (sqrt_square 2) at 2 by lra. f_equal. field. lra.
  Qed.

  Lemma token_ids_apart X u i j k l : separated d n N r phi X -> token_direction d n N X u ->
    (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
      token d (X i) k <> token d (X j) l ->
    2 <= Rabs (token_id d r r' u (column (X i) k) - token_id d r r' u (column (X j) l)).
  Proof.
    intros [small far] [Hu apart] Hi Hj Hk Hl differ. pose proof id_radius_pos as Hr'.
    destruct (far i j k l Hi Hj Hk Hl) as [|distant]; [easy|].
    assert (member : forall i k, (i < N)%nat -> (k < n)%nat ->
      In (column (X i) k) (all_tokens n N X)).
    { intros p q Hp Hq. apply in_map_iff. exists (p, q).
      split; [easy | apply in_prod; apply in_seq; lia]. }
    specialize (apart _ _ (member i k Hi Hk) (member j l Hj Hl)).
    rewrite !token_id_linear by (try apply small; easy || lra).
    assert (0 < r' / r) by now apply Rdiv_lt_0_compat.
    replace (_ + r' - _) with (r' / r * (dot d u (column (X i) k) - dot d u (column (X j) l)))
      by ring.
    rewrite Rabs_mult, Rabs_pos_eq, <- stretched_gap by lra. apply Rmult_le_compat_l; [lra|].
    pose proof stretched_gap. assert (0 < shadow_factor d (N * n) * phi) by nra.
    assert (0 < shadow_factor d (N * n)) by nra. nra.
  Qed.
End Separated.

Lemma id_radius_scale d n N s r phi : id_radius d n N (s * r) phi = s * id_radius d n N r phi.
Proof. unfold id_radius, Rdiv. ring. Qed.

(** Two sequences and r > φ, as in Lemma 7, give r' >= 4 n². *)
Lemma id_radius_ge_4 d n N r phi : (1 <= d)%nat -> (1 <= n)%nat -> (2 <= N)%nat -> 0 < phi < r ->
  4 * INR n ^ 2 <= id_radius d n N r phi.
Proof.
  intros Hd Hn HN Hphi.
  pose proof (id_radius_large d 1 N r phi Hd ltac:(lia) ltac:(lia) ltac:(lra) ltac:(lra)).
  replace (id_radius d n N r phi) with (id_radius d 1 N r phi * INR n ^ 2)
    by (unfold id_radius, Rdiv; simpl; ring).
  apply Rmult_le_compat_r; [apply pow2_ge_0|]. apply le_INR in HN. simpl in HN.
  assert (r / phi * phi = r) by (field; lra). assert (1 <= r / phi) by nra.
  assert (4 <= INR N ^ 2) by nra. nra.
Qed.

(** The positional encoding of Lemma 7 makes the printed Lemma 14 right: encoded sequences are
    separated, repeat no token, and get no id below 2 for one of the two signs of the direction. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Sequences Direction.
From Lemmaformer Require Import SoftMaximum TokenIds ContextMap.
From Lemmaformer Require Export Separation.
Import ListNotations.
Open Scope R_scope.

(** The unit vector along which tokens are moved. *)
Definition diagonal (d : nat) : vec := fun _ => / sqrt (INR d).

Lemma diagonal_unit d : (1 <= d)%nat -> square d (diagonal d) = 1.
Proof.
  intros Hd. unfold square, dot, diagonal. rewrite Sum_const. pose proof (sqrt_INR_ge_1 d Hd).
  rewrite <- (sqrt_sqrt (INR d) (pos_INR d)) at 1. field. lra.
Qed.

Lemma encoded_shadow d r X k u : dot d u (column (encoded d r X) k) =
  dot d u (column X k) + 3 * (INR k + 1) * r * dot d u (diagonal d).
Proof. now rewrite <- dot_scale_right, <- dot_plus_right. Qed.

Lemma position_le k n : (k < n)%nat -> 0 <= INR k <= INR n - 1.
Proof. intros H%le_INR. rewrite S_INR in H. pose proof (pos_INR k). lra. Qed.

Lemma positions_apart k l : k <> l -> 1 <= Rabs (INR k - INR l).
Proof. intros [H%position_le | H%position_le]%Nat.lt_gt_cases; split_Rabs; lra. Qed.

Section Encoding.
  Variables (d n : nat) (r : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hr : 0 < r).

  Lemma short_weaken X : short d n r X -> short d n ((3 * INR n + 1) * r) X.
  Proof. intros HX k Hk%HX. pose proof (pos_INR n). nra. Qed.

  Lemma encoded_short X : short d n r X -> short d n ((3 * INR n + 1) * r) (encoded d r X).
  Proof.
    intros HX k Hk. eapply Rle_trans; [apply (magnitude_plus d (column X k))|].
    rewrite (magnitude_scale d _ (diagonal d)). unfold magnitude at 2.
    rewrite diagonal_unit, sqrt_1 by easy.
    pose proof (HX k Hk). pose proof (position_le k n Hk). rewrite Rabs_pos_eq; nra.
  Qed.

  (** Encoded tokens at different positions are at least r apart. *)
  Lemma encoded_far X Y k l : short d n r X -> short d n r Y -> (k < n)%nat -> (l < n)%nat ->
    k <> l ->
    r <= euclid d (column (encoded d r X) k) (column (encoded d r Y) l).
  Proof.
    intros HX HY Hk%HX Hl%HY apart%positions_apart. pose proof (diagonal_unit d Hd) as unit.
    eapply Rle_trans; [|apply (shadow_short d _ _ unit)].
    rewrite dot_minus_right, !encoded_shadow. fold (square d (diagonal d)). rewrite unit.
    pose proof (shadow_short d _ (column X k) unit).
    pose proof (shadow_short d _ (column Y l) unit).
    split_Rabs; nra.
  Qed.

  Lemma encoded_tokens_equal X Y k l : short d n r X -> short d n r Y -> (k < n)%nat ->
    (l < n)%nat ->
    token d (encoded d r X) k = token d (encoded d r Y) l -> k = l /\ token d X k = token d Y k.
  Proof.
    intros HX HY Hk Hl. rewrite !token_eq. intros E. destruct (Nat.eq_dec k l) as [<- | differ].
    - split; [easy|]. intros i Hi%E. unfold encoded in Hi. lra.
    - apply (encoded_far X Y) in differ; trivial. unfold euclid in differ.
      fold (magnitude d (fun i =>
        column (encoded d r X) k i - column (encoded d r Y) l i)) in differ.
      rewrite magnitude_zero in differ; [lra|]. intros i Hi%E. unfold column. lra.
  Qed.

  Variables (N : nat) (phi : R) (X : nat -> mat).
  Hypotheses (Hphi : 0 < phi < r) (HX : separated d n N r phi X).

  Lemma encoded_separated : separated d n N ((3 * INR n + 1) * r) phi (fun i => encoded d r (X i)).
  Proof.
    destruct HX as [small far]. split; [intros; now apply encoded_short, small|].
    intros i j k l Hi Hj Hk Hl. destruct (Nat.eq_dec k l) as [<- | differ].
    - destruct (far i j k k) as [E | H]; trivial; [left | right].
      + rewrite token_eq in *. intros p Hp%E. unfold encoded. lra.
      + eapply Rle_trans; [exact H | right]. apply magnitude_ext. intros. unfold column, encoded.
        ring.
    - right. apply (encoded_far (X i) (X j)) in differ; auto. lra.
  Qed.

  (** Every encoded token of the data has a context of its own. *)
  Lemma encoded_contexts_differ i j k l : distinct d n N X ->
    (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    same_context d n (encoded d r (X i)) k (encoded d r (X j)) l -> i = j /\ k = l.
  Proof.
    destruct HX as [small _]. intros different Hi Hj Hk Hl [E order].
    split; [|apply (encoded_tokens_equal (X i) (X j)); auto]. apply different; trivial. intros p Hp.
    destruct (proj1 (in_tokens_of d n (encoded d r (X j)) (token d (encoded d r (X i)) p)))
      as (q & Hq & F).
    - rewrite <- order. apply in_tokens_of. now exists p.
    - apply (encoded_tokens_equal (X i) (X j) p q); auto.
  Qed.

  (** Of u and -u, take the one along which the encoding does not move tokens backwards. *)
  Lemma forward_direction Z : exists u, token_direction d n N Z u /\ 0 <= dot d u (diagonal d).
  Proof.
    destruct (token_direction_exists d n N Z Hd) as [u Hu].
    destruct (Rle_dec 0 (dot d u (diagonal d))); [now exists u|]. destruct Hu as [unit apart].
    exists (fun i => -1 * u i). repeat split; rewrite ?square_scale, ?dot_scale_left; try lra.
    intros x y Hx Hy. specialize (apart x y Hx Hy). rewrite !dot_scale_left. split_Rabs; lra.
  Qed.

  Theorem encoded_no_repeats : (1 <= n)%nat -> (2 <= N)%nat ->
    exists u, token_direction d n N (fun i => encoded d r (X i)) u /\
      no_repeated_tokens d n N ((3 * INR n + 1) * r) phi (fun i => encoded d r (X i)) u.
  Proof.
    intros Hn HN. destruct (forward_direction (fun i => encoded d r (X i))) as (u & Hu & forward).
    exists u. split; [easy|]. split; [easy|]. intros i Hi. pose proof (proj1 HX i Hi) as small.
    split.
    - apply NoDup_map_on; [|apply seq_NoDup]. intros k l Hk%in_seq Hl%in_seq E.
      apply (encoded_tokens_equal (X i) (X i)); trivial; lia.
    - intros k Hk. pose proof (INR_ge_1 n Hn). rewrite id_radius_scale.
      pose proof (id_radius_ge_4 d n N r phi Hd Hn HN Hphi) as large.
      set (rho := id_radius d n N r phi) in *.
      assert (4 <= rho) by nra. eapply Rle_trans; [|apply Rmax_l].
      replace (_ / _) with (rho / r) by (field; lra).
      assert (low : - r <= dot d u (column (encoded d r (X i)) k)).
      { rewrite encoded_shadow. pose proof (shadow_short d u (column (X i) k) (proj1 Hu)).
        pose proof (small k Hk). pose proof (pos_INR k). assert (0 <= 3 * (INR k + 1) * r) by nra.
        split_Rabs; nra. }
      apply (Rmult_le_compat_l (rho / r)) in low; [|apply Rle_mult_inv_pos; lra].
      replace (rho / r * - r) with (- rho) in low by (field; lra). nra.
  Qed.
End Encoding.

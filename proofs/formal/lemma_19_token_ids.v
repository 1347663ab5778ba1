(** Lemma 19: one neuron gives every token a number, and different tokens numbers 2 apart.

    The id of a token v is ReLU(S u·v + r'), with the direction u of Lemma 16 and S = r'/r.
    The printed weight bound r' forgets S, and for short tokens no block meets it.

    Stated in statements/minimax/Lemma19.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot Sequences.
From Lemmaformer Require Import lemma_16_direction.
From Lemmaformer Require Export TokenIds.
Import ListNotations.
Open Scope R_scope.

Definition id_block (d : nat) (S r' : R) (u : vec) : block :=
  Block [id_neuron d S r' u] (table 1 [[1]; []; []; []] [0; 1]).

(** * The ids *)

Theorem lemma_19_holds : lemma_19.
Proof.
  intros d n N r phi X Hd Hn HN Hr Hphi HX r'.
  (* Lemma 16 gives a direction u. The id is the shadow on u, stretched by r'/r and shifted by
     r'. *)
  destruct (token_direction_exists d n N X Hd) as [u Hu].
  assert (Hr' : 0 < r') by now apply id_radius_pos.
  assert (E : forall v, eval (id_block d (r' / r) r' u) v O = token_id d r r' u v).
  { intros v. unfold token_id. rewrite <- run_id_neuron with (i := O).
    unfold eval, run_affine at 1, times, relu. simpl. unfold relu. cbn. ring. }
  exists (id_block d (r' / r) r' u). repeat apply conj; try easy.
  - (* The width. *)
    unfold width. simpl. lia.
  - (* The weights are entries of u times r'/r, and r' and 1. *)
    pose proof (Rmax_l 1 (Rmax r' (r' / r))). pose proof (Rmax_r 1 (Rmax r' (r' / r))).
    pose proof (Rmax_l r' (r' / r)). pose proof (Rmax_r r' (r' / r)).
    assert (0 < r' / r) by now apply Rdiv_lt_0_compat.
    apply block_le_maps. repeat apply Forall_cons; [| bound_table | easy].
    apply id_neuron_le; [apply Hu | lra | lra].
  - (* The range of the id, and the three constant rows. *)
    intros v Hv. split.
    + rewrite E. apply (token_id_le d r r' u v 1); [apply Hu | lra ..].
    + unfold eval. generalize (run_hidden (hidden (id_block d (r' / r) r' u)) v). intros h.
      cbn [map final id_block]. run_network. repeat (f_equal; try ring).
  - (* Equal tokens have equal ids, and u keeps the others apart. *)
    intros i j k l Hi Hj Hk Hl. rewrite !run_block_eval, !E. split.
    + intros same. rewrite <- !token_id_of_token, same, Rminus_diag_eq by easy. apply Rabs_R0.
    + now apply token_ids_apart.
Qed.

(** * The printed bound *)

(** With one input and one hidden layer, each neuron adds at most c² to the slope. *)
Lemma shallow_slope B c x y : maps 1 4 B -> depth B = 2%nat -> block_le B c ->
  Rabs (eval B x O - eval B y O) <= INR (width B) * (c * (c * Rabs (x O - y O))).
Proof.
  destruct B as [[|A [|]] F]; try easy. intros [[one fit] four] _ Hc%block_le_maps.
  inversion_clear Hc as [|? ? [HA _] HF]. inversion_clear HF as [|? ? [HF' _] _].
  unfold width, eval. cbn in *. rewrite Nat.max_0_r.
  unfold run_affine at 1 3. replace (_ + _ - _) with
    (times (inputs F) (weight F) (relu (run_affine A x)) O
     - times (inputs F) (weight F) (relu (run_affine A y)) O) by ring.
  rewrite <- times_minus, <- fit. apply Sum_abs_le. intros l Hl.
  apply Rabs_mult_le; [apply HF'; lia|].
  apply Rle_trans with (Rabs (weight A l O * (x O - y O))).
  - unfold relu, run_affine, times, Rmax. rewrite one. simpl.
    repeat destruct Rle_dec; split_Rabs; lra.
  - apply Rabs_mult_le; [apply HA; lia | lra].
Qed.

(** The one sequence (-0.01, 0.01), with r = 0.01 and φ = 0.02. *)
Definition tiny_tokens : nat -> mat := fun _ => matrix [[- / 100; / 100]].

Lemma tiny_tokens_separated : separated 1 2 1 (/ 100) (/ 50) tiny_tokens.
Proof.
  split.
  - intros i _ [|[|k]] Hk; try lia; apply magnitude_le; cbv - [IZR Rle Rplus Rmult Ropp Rinv]; lra.
  - intros i j [|[|k]] [|[|l]] _ _ Hk Hl; try lia; auto; right.
    all: eapply Rle_trans; [|apply (entry_le_magnitude 1 _ O); lia]; cbn; split_Rabs; lra.
Qed.

Theorem lemma_19_printed_is_false_holds : lemma_19_printed_is_false.
Proof.
  intros printed.
  destruct (printed 1 2 1 (/ 100)%R (/ 50)%R tiny_tokens)%nat
    as (B & fits & shallow & narrow & light & _ & ids); try lia; try lra.
  { apply tiny_tokens_separated. }
  set (r' := id_radius 1 2 1 (/ 100) (/ 50)) in *.
  assert (small : r' * r' = 2 * PI).
  { pose proof PI_RGT_0. pose proof (sqrt_sqrt (PI * 1 / 2)). unfold r', id_radius. simpl. nra. }
  destruct (ids O O O 1%nat) as [_ apart]; try lia. rewrite !run_block_eval in apart.
  pose proof (shallow_slope B r' (column (tiny_tokens O) 0) (column (tiny_tokens O) 1)
                fits shallow light) as slope.
  replace (Rabs (column _ _ _ - _)) with (/ 50) in slope by (cbn; split_Rabs; lra).
  apply le_INR in narrow. simpl in narrow. pose proof PI_4. pose proof (pos_INR (width B)).
  assert (differ : token 1 (tiny_tokens O) 0 <> token 1 (tiny_tokens O) 1)
    by (intros [= E]; cbn in E; lra).
  apply apart in differ. rewrite <- Rmult_assoc with (r1 := r'), small in slope. nra.
Qed.

(** Lemma 28: how much a layer can enlarge its input, in the Frobenius norm.

    Stated in statements/minimax/Lemma28.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Norms Blocks MatrixPairs LayerPairs.
From Lemmaformer Require Export Lemma28.
Open Scope R_scope.

(** The input's term and the biases' term each take half of a bound. *)
Lemma input_and_bias a r L nu : 1 <= a -> 1 <= r -> 1 <= L -> 1 <= nu ->
  a * r + L * nu <= 2 * a * r * L * nu.
Proof.
  intros. assert (1 <= a * r) by at_least_one. assert (1 <= L * nu) by at_least_one. nra.
Qed.

Lemma depth_less_one F : (depth F - 1 = length (hidden F))%nat.
Proof. unfold depth. lia. Qed.

Theorem lemma_28_embedding_holds : lemma_28_embedding.
Proof.
  intros T X B r HB Weights%alike_refl Hr Input%pair_refl.
  eapply Rle_trans; [now apply (embedding_pair _ B 0 HB (Rle_refl 0) T T X X r 0) |].
  pose proof (input_and_bias (root (d_in T)) r 1 (root (tokens T))) as H.
  apply (Rmult_le_compat_l (root (d_0 T) * B)) in H; [| nonnegative | at_least_one ..].
  unfold embedding_growth. lra.
Qed.

Theorem lemma_28_feedforward_holds : lemma_28_feedforward.
Proof.
  intros n a b F X B r Maps HB Weights%alike_refl Hr Input%pair_refl.
  destruct (block_pair n B 0 HB (Rle_refl 0) _ b F (from_one_ge_1 (width F)) F a X X r 0)
    as [Size _]; auto using from_one_ge.
  apply (Rle_trans _ _ _ Size). eapply Rle_trans.
  - apply Rmult_le_compat_l; [nonnegative | apply input_and_bias; at_least_one].
  - unfold block_growth. rewrite depth_less_one, Rpow_mult_distr. unfold depth. cbn [pow]. lra.
Qed.

Theorem lemma_28_attention_holds : lemma_28_attention.
Proof.
  intros n A X B r HB Weights%alike_refl Input%pair_refl. destruct (pair_nonneg Input) as [Hr _].
  eapply Rle_trans; [now apply (attention_pair n B 0 HB (Rle_refl 0) A A X X r 0) |].
  unfold attention_growth.
  set (d := from_one (rows A)). set (H := from_one (length _)). set (S := from_one (head_size A)).
  assert (r <= H * (d * S * B ^ 2 * r * root n)) by cofactor (H * d * S * B ^ 2 * root n). lra.
Qed.

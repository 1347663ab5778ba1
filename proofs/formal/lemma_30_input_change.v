(** Lemma 30: how much a layer can amplify a change of its input.

    Stated in statements/minimax/Lemma30.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Norms Blocks MatrixPairs LayerPairs lemma_28_growth.
From Lemmaformer Require Export Lemma30.
Open Scope R_scope.

Theorem lemma_30_feedforward_holds : lemma_30_feedforward.
Proof.
  intros n a b F X X' B Maps HB Weights%alike_refl.
  destruct (block_pair n B 0 HB (Rle_refl 0) _ b F (from_one_ge_1 (width F)) F a X X'
              (Rmax (frobenius a n X) (frobenius a n X')) (frobenius a n (difference X' X)))
    as (_ & _ & Gap); auto using from_one_ge.
  - repeat split; auto using Rmax_l, Rmax_r, Rle_refl.
  - apply (Rle_trans _ _ _ Gap). unfold block_by_input.
    rewrite depth_less_one, Rpow_mult_distr. unfold depth. cbn [pow]. lra.
Qed.

Theorem lemma_30_attention_holds : lemma_30_attention.
Proof.
  intros n A X X' B E HB Weights%alike_refl HE Input Input'.
  set (delta := frobenius (rows A) n (difference X' X)).
  destruct (attention_pair n B 0 HB (Rle_refl 0) A A X X' E delta) as (_ & _ & Gap); auto.
  { repeat split; auto using Rle_refl. }
  apply (Rle_trans _ _ _ Gap). unfold attention_by_input.
  set (d := from_one (rows A)). set (H := from_one (length _)). set (S := from_one (head_size A)).
  set (sixth := d ^ 2 * root n * H * S ^ 2 * B ^ 4 * E ^ 2 * delta).
  assert (Skip : delta <= sixth)
    by (unfold sixth; cofactor (d ^ 2 * root n * H * S ^ 2 * B ^ 4 * E ^ 2)).
  assert (Scores : H * d ^ 2 * S ^ 2 * B ^ 4 * E ^ 2 * delta <= sixth)
    by (unfold sixth; cofactor (root n)).
  assert (Values : H * d * S * B ^ 2 * root n * delta <= sixth)
    by (unfold sixth; cofactor (d * S * B ^ 2 * E ^ 2)).
  assert (0 <= delta) by nonnegative. unfold sixth in *. lra.
Qed.

(** Lemma 29: how far a layer's output moves when each weight moves by at most [gap].

    Stated in statements/minimax/Lemma29.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Norms Blocks MatrixPairs LayerPairs lemma_28_growth.
From Lemmaformer Require Export Lemma29.
Open Scope R_scope.

Theorem lemma_29_embedding_holds : lemma_29_embedding.
Proof.
  intros T T' X B gap r Hn Ha Hb HB Hgap Weights Hr Input%pair_refl.
  eapply Rle_trans; [now apply (embedding_pair _ B gap HB Hgap T T' X X r 0) |].
  pose proof (input_and_bias (root (d_in T)) r 1 (root (tokens T))) as H.
  apply (Rmult_le_compat_l (root (d_0 T) * gap)) in H; [| nonnegative | at_least_one ..].
  unfold embedding_by_weights. lra.
Qed.

Theorem lemma_29_feedforward_holds : lemma_29_feedforward.
Proof.
  intros n a b F F' X B gap r Maps Maps' Widths HB Hgap Weights Hr Input%pair_refl.
  destruct (block_pair n B gap HB Hgap _ b F (from_one_ge_1 (width F)) F' a X X r 0)
    as (_ & _ & Gap); auto using from_one_ge.
  apply (Rle_trans _ _ _ Gap). rewrite Rmult_0_r, Rplus_0_l. eapply Rle_trans.
  - do 2 (apply Rmult_le_compat_l; [nonnegative |]). apply input_and_bias; at_least_one.
  - unfold block_by_weights, depth. set (k := length (hidden F)). set (W := from_one (width F)).
    replace (2 * S k - 2)%nat with (k + k)%nat by lia.
    replace (2 * S k - 1)%nat with (k + k + 1)%nat by lia.
    rewrite !pow_add, Rpow_mult_distr, (root_square a), (root_square n).
    cofactor (2 * root a * root b ^ 2 * root n * W ^ k * root (width F) * B ^ k * B).
Qed.

Theorem lemma_29_attention_holds : lemma_29_attention.
Proof.
  intros n A A' X B gap r Hd HS HH HB Hgap Weights Hr Input%pair_refl.
  destruct (attention_pair n B gap HB Hgap A A' X X r 0) as (_ & _ & Gap); auto.
  apply (Rle_trans _ _ _ Gap). unfold attention_by_weights.
  set (d := from_one (rows A)). set (H := from_one (length _)). set (S := from_one (head_size A)).
  set (third := d ^ 2 * root n * H * S ^ 2 * B ^ 3 * r ^ 3 * gap).
  assert (Scores : H * d ^ 2 * S ^ 2 * B ^ 3 * r ^ 3 * gap <= third)
    by (unfold third; cofactor (root n)).
  assert (Values : H * d * S * B * r * root n * gap <= third)
    by (unfold third; cofactor (d * S * B ^ 2 * r ^ 2)).
  unfold third in *. lra.
Qed.

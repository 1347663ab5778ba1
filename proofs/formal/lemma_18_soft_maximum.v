(** Lemma 18: one head of attention nearly takes the maximum of a sequence.

    Tokens are (x, 1, 0). Each token weights token j in proportion to e^(t x_j), and writes the
    weighted average of x into its third row. A token that is 2 below the maximum has at most
    e^(-2t) of the weight.

    Stated in statements/minimax/Lemma18.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export SoftMaximum.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_18_holds : lemma_18.
Proof.
  intros n r' P Hn Hr HP t A. repeat split.
  - apply bounded_by_flat_map, Forall_cons; [|easy].
    assert (1 <= t) by (apply sharpness_ge_1; lra || lia).
    apply written_head_le; repeat (apply Forall_cons || apply Forall_nil); lra.
  - intros X M xs HX HM. exists (soft_maximum t xs). split; [|split].
    + apply soft_maximum_accurate; try easy; try lra.
      * unfold xs. now rewrite map_length, seq_length.
      * intros ? (j & <- & Hj%in_seq)%in_map_iff. apply HX. lia.
    + intros zero. enough (0 <= soft_maximum t xs <= 0) by lra.
      apply soft_maximum_between; [destruct HM, xs; easy | intros a ->%zero; lra].
    + intros j (_ & one & zero)%HX. unfold run_attention. cbn [map seq A maximum_layer heads rows
        head_size Sum_over]. rewrite !run_maximum_head, one, zero by (easy || lia).
      fold xs. cbn [vector nth]. repeat (f_equal; try ring).
Qed.

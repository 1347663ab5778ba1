(** Lemma 11: a block that changes nothing, by x = hinge x - hinge (- x).

    Stated in statements/minimax/Lemma11.v. *)

From Coq Require Import Reals List Lra.
From Lemmaformer Require Import Model Blocks Tables.
From Lemmaformer Require Export Lemma11.
Import ListNotations.
Open Scope R_scope.

Lemma eval_identity_block x : eval identity_block x O = x O.
Proof. run_network. name_hinges. lra. Qed.

Lemma identity_block_le : block_le identity_block 1.
Proof. apply block_le_layer. rewrite block_le_linear. split; bound_table. Qed.

Theorem lemma_11_holds : lemma_11.
Proof. repeat split; [intros; apply eval_identity_block | apply identity_block_le]. Qed.

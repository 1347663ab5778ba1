(** Lemma 24: a softmax has length at most 1.

    Its entries are positive and add up to 1, so each is at least its own square.

    Stated in statements/minimax/Lemma24.v. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Norms.
From Lemmaformer Require Export Softmax.
Open Scope R_scope.

Theorem lemma_24_vector_holds : lemma_24_vector.
Proof. exact softmax_norm_le_1. Qed.

Theorem lemma_24_matrix_holds : lemma_24_matrix.
Proof. exact softmax_frobenius_le. Qed.

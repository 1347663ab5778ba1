(** Lemma 16: for any N points of R^d, some unit vector keeps all their shadows apart.

    The proof needs no probability. Scale each difference of two points to length 1, and add
    them up with the signs that make the sum longest. No change of one sign lengthens it, so
    its inner product with each of them is at least 1 in size (Bang's lemma). There are fewer
    than N²/2 of them, which gives the factor 2/N² in every dimension: more than is claimed.

    Stated in statements/minimax/Lemma16.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot.
From Lemmaformer Require Export Direction.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_16_sharper_holds : lemma_16_sharper.
Proof. exact sharper_direction_exists. Qed.

Theorem lemma_16_holds : lemma_16.
Proof. exact direction_exists. Qed.

(** Lemma 13: a product of many numbers.

    Pad the factors with ones to 2^k of them, and multiply in pairs for k rounds, each product by
    Lemma 10 with B = 2 and the accuracy eta. A round turns an error E into at most 3 E + eta.

    Stated in statements/minimax/Lemma13.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Stacking Tables lemma_10_product.
From Lemmaformer Require Export Tournament.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_13_holds : lemma_13.
Proof. exact many_factors_multiply. Qed.

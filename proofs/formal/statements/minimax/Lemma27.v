(** Lemma 27: the softmax is Lipschitz, with the constant 1/2 in place of the printed 2. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Lengths Lemma24.
Open Scope R_scope.

(** In every dimension, the softmax moves at most [K] times as far as its scores. *)
Definition softmax_lipschitz (K : R) : Prop :=
  forall d x x', norm2 d (fun i => softmax_of d x' i - softmax_of d x i)
                 <= K * norm2 d (fun i => x' i - x i).

(** The constant 1/2 serves, so does the printed 2, and none below 1/2 does. *)
Definition lemma_27 : Prop :=
  softmax_lipschitz (1 / 2) /\ softmax_lipschitz 2 /\ forall K, softmax_lipschitz K -> 1 / 2 <= K.

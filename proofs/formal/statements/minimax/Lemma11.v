(** Lemma 11: a block that changes nothing, by x = hinge x - hinge (- x). *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** One neuron carries the positive part, and the other the negative part. *)
Definition identity_block : block := layer (table 1 [[1]; [-1]] []) (linear (table 2 [[1; -1]] [])).

(** The block returns every real number, and has depth 2, width 2 and weight bound 1. *)
Definition lemma_11 : Prop :=
  let f := identity_block in
  (forall x, value f [x] = x) /\ (maps 1 1 f /\ depth f = 2%nat /\ width f = 2%nat) /\ block_le f 1.

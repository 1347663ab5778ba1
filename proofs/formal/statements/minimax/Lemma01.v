(** Lemma 1: the middle of three numbers. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The middle one of three numbers. *)
Definition middle_of (a b c : R) : R := Rmax (Rmin a b) (Rmin (Rmax a b) c).

(** c + hinge (hinge (a - c) - hinge (a - b)) - hinge (hinge (c - a) - hinge (b - a)). *)
Definition median_block : block :=
  layer (table 3 [[1; 0; -1]; [1; -1; 0]; [-1; 0; 1]; [-1; 1; 0]; [0; 0; 1]; [0; 0; -1]] [])
 (layer (table 6 [[1; -1; 0; 0; 0; 0]; [0; 0; 1; -1; 0; 0];
                  [0; 0; 0; 0; 1; -1]; [0; 0; 0; 0; -1; 1]] [])
 (linear (table 4 [[1; -1; 1; -1]] []))).

(** f is a network that returns the middle one of any three real numbers. *)
Definition computes_median (f : block) : Prop :=
  maps 3 1 f /\ forall a b c, value f [a; b; c] = middle_of a b c.

(** Our network computes the median, with depth 3, width 6 and weight bound 1. *)
Definition lemma_1 : Prop :=
  let f := median_block in computes_median f /\ (depth f = 3 /\ width f = 6)%nat /\ block_le f 1.

(** No network of depth 2 computes the median, whatever its width and its weights. *)
Definition lemma_1_printed_is_false : Prop :=
  ~ exists f, depth f = 2%nat /\ computes_median f.

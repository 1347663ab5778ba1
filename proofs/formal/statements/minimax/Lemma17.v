(** Lemma 17: four neurons that notice a match. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The trapezoid of height r. *)
Definition elimination (r : R) : block :=
  layer (table 2 [[2; -2]; [2; -2]; [2; -2]; [2; -2]] [2; 1; -1; -2])
        (linear (table 4 [[r; - r; - r; r]] [0])).

(** For every r, the network is r where |x - y| <= 1/2, is 0 where |x - y| >= 1, and lies between
    them everywhere; its weight bound max(|r|, 2) is the printed one for r >= 0. *)
Definition lemma_17 : Prop :=
  forall r, let f := elimination r in
  (forall x y,
     (Rabs (x - y) <= 1 / 2 -> value f [x; y] = r) /\
     (1 <= Rabs (x - y) -> value f [x; y] = 0) /\
     Rmin 0 r <= value f [x; y] <= Rmax 0 r) /\
  (maps 2 1 f /\ depth f = 2%nat /\ width f = 4%nat) /\
  block_le f (Rmax (Rabs r) 2).

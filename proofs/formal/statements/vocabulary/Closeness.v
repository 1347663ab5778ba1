(** Sizes as real numbers, and two lists of weights that are close. *)

From Coq Require Import Reals List.
Import ListNotations.
Open Scope R_scope.

(** A size as a real number. A size of 0 counts as 1. *)
Definition from_one (k : nat) : R := Rmax 1 (INR k).

(** Its square root. *)
Definition root (k : nat) : R := sqrt (from_one k).

(** Both lists have all weights within [-B, B], and corresponding ones at most [gap] apart. *)
Definition alike (B gap : R) : list R -> list R -> Prop :=
  Forall2 (fun w w' => Rabs w <= B /\ Rabs w' <= B /\ Rabs (w' - w) <= gap).

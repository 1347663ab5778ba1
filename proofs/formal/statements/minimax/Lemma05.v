(** Lemma 5: truncation to [-B, B] brings functions closer. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Rate.
Import ListNotations.
Open Scope R_scope.

(** Truncation never increases the distance between two functions' values. *)
Definition lemma_5_distance : Prop :=
  forall (U : Type) (f1 f2 : U -> R) (B : R) (x : U), 0 < B ->
  Rabs (truncate B (f1 x) - truncate B (f2 x)) <= Rabs (f1 x - f2 x).

(** It never moves a value away from a target within [-B, B]. *)
Definition lemma_5_target : Prop :=
  forall B a target, Rabs target <= B -> Rabs (truncate B a - target) <= Rabs (a - target).

(** The block t |-> relu (t + B) - relu (t - B) - B. *)
Definition truncating_block (B : R) : block :=
  Block [Affine 1 2 (fun _ _ => 1) (fun i => match i with O => B | _ => - B end)]
        (Affine 2 1 (fun _ j => match j with O => 1 | _ => - 1 end) (fun _ => - B)).

(** One hidden layer of two neurons computes it, at every token. *)
Definition lemma_5_network : Prop :=
  forall B, 0 < B -> let F := truncating_block B in
  block_fits 1 F /\ depth F = 2%nat /\ width F = 2%nat /\
  forall X j, run_block F X O j = truncate B (X O j).

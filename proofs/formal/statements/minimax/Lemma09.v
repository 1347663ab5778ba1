(** Lemma 9: monomials. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks Lemma13.
Import ListNotations.
Open Scope R_scope.

(** Each index i < d, alpha i times over. The length of this list is the degree. *)
Definition factors_of (d : nat) (alpha : nat -> nat) : list nat :=
  flat_map (fun i => repeat i (alpha i)) (seq 0 d).

(** The product of the listed variables: the constant 1, one variable, or a tournament. *)
Definition monomial_block (d : nat) (factors : list nat) (m : nat) : block :=
  let listing := select d (length factors) (fun t => nth t factors O) in
  match length factors with
  | O => linear (Affine d 1 zero_matrix (fun _ => 1))
  | 1%nat => linear listing
  | degree => prepend listing (many_factors degree m)
  end.

(** The block is within eps of x^alpha on the unit cube. Up to degree 1 it is one affine map, and
    exact; from degree 2 on it has the size of Lemma 13. Its weight bound is 4. *)
Definition lemma_9 : Prop :=
  forall d alpha eps, 0 < eps <= 1 -> exists m,
  let degree := list_sum (map alpha (seq 0 d)) in
  let f := monomial_block d (factors_of d alpha) m in
  let error x := eval f x O - Product_of d (fun i => x i ^ alpha i) in
  (forall x, in_unit_cube d x -> Rabs (error x) <= eps) /\
  (maps d 1 f /\ ((degree <= 1)%nat -> depth f = 1%nat /\ forall x, error x = 0) /\
   ((2 <= degree)%nat -> tournament_size (Nat.log2_up degree) eps f)) /\
  block_le f 4.

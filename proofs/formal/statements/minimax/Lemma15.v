(** Lemma 15: one hidden layer through any points. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The slope from point i to the next, and how much it changes at point i. *)
Definition slope (x y : vec) (i : nat) : R := (y (S i) - y i) / (x (S i) - x i).
Definition turn (x y : vec) (i : nat) : R :=
  slope x y i - match i with O => 0 | S k => slope x y k end.

(** The broken lines through N increasing knots x: output o takes the labels [Y o]. *)
Definition broken_lines (N m : nat) (x : vec) (Y : mat) : block :=
  layer (Affine 1 (N - 1) (fun _ _ => 1) (fun i => - x i))
        (linear (Affine (N - 1) m (fun o => turn x (Y o)) (fun o => Y o O))).

(** p lists the indices of the N knots, from the smallest knot to the largest. *)
Definition sorts (N : nat) (x : vec) (p : nat -> nat) : Prop :=
  (forall i, (i < N)%nat -> (p i < N)%nat) /\
  (forall j, (j < N)%nat -> exists i, (i < N)%nat /\ p i = j) /\
  (forall i j, (i < j < N)%nat -> x (p i) < x (p j)).

(** The same for knots in any order, which p sorts. *)
Definition interpolation (N m : nat) (p : nat -> nat) (x : vec) (Y : mat) : block :=
  broken_lines N m (fun i => x (p i)) (fun o i => Y o (p i)).

(** Any two of the N knots are at least phi apart. *)
Definition apart (N : nat) (x : vec) (phi : R) : Prop :=
  forall i j, (i < N)%nat -> (j < N)%nat -> i <> j -> phi <= Rabs (x i - x j).

(** The broken line through the sorted knots takes each knot to its label, with the printed size,
    weight bound and magnitude. *)
Definition lemma_15 : Prop :=
  forall (N : nat) (x y : vec) (Bx By phi : R),
  (2 <= N)%nat -> 0 < phi -> apart N x phi -> vec_le N x Bx -> vec_le N y By ->
  exists p, sorts N x p /\
  let f := interpolation N 1 p x (fun _ => y) in
  (forall i, (i < N)%nat -> value f [x i] = y i) /\
  (maps 1 1 f /\ depth f = 2%nat /\ width f = (N - 1)%nat) /\
  block_le f (Rmax (Rmax 1 Bx) (Rmax By (4 * By / phi))) /\
  (forall z, Rabs z <= Bx -> Rabs (value f [z]) <= 8 * (INR N - 1) * Bx * By / phi + By).

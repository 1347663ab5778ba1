(** The Euclidean norm of a vector, and the Frobenius norm of a matrix. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Model.
Open Scope R_scope.

(** The length of the first [n] entries of a vector. *)
Definition norm2 (n : nat) (x : vec) : R := sqrt (Sum n (fun i => x i ^ 2)).

(** The root of the sum of the squared entries of an r × c matrix. *)
Definition frobenius (r c : nat) (A : mat) : R :=
  sqrt (Sum r (fun i => Sum c (fun j => A i j ^ 2))).

(** The difference of two matrices. *)
Definition difference (A B : mat) : mat := fun i j => A i j - B i j.

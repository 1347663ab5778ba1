(** Lemma 24: a softmax has length at most 1. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Model Lengths.
Open Scope R_scope.

(** The softmax of the [d] scores in [x]: that of a matrix whose columns are [x]. *)
Definition softmax_of (d : nat) (x : vec) : vec := fun i => softmax d (fun k _ => x k) i O.

(** The Euclidean norm of a softmax is at most 1. *)
Definition lemma_24_vector : Prop := forall d x, norm2 d (softmax_of d x) <= 1.

(** The softmax of a matrix with n columns has a Frobenius norm of at most √n. *)
Definition lemma_24_matrix : Prop := forall d n A, frobenius d n (softmax d A) <= sqrt (INR n).

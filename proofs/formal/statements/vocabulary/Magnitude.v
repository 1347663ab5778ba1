(** The length of a vector, from the slides' inner product. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Model Lipschitz.
Open Scope R_scope.

(** The length |x| of a vector of R^m. *)
Definition magnitude (m : nat) (x : vec) : R := sqrt (square m x).

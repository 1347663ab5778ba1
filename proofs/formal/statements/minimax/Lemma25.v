(** Lemma 25: at the weights y, the Jacobian of the softmax is diag(y) - y y^T. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Model Lemma24.
Open Scope R_scope.

(** The j-th unit vector. *)
Definition unit_vector (j : nat) : vec := fun i => if Nat.eq_dec i j then 1 else 0.

(** diag(y) - y y^T. *)
Definition softmax_jacobian (y : vec) : mat := fun i j => unit_vector i j * y i - y i * y j.

(** The derivative of weight i by score j is the entry (i, j) of that matrix. *)
Definition lemma_25 : Prop :=
  forall d x i j, (i < d)%nat -> (j < d)%nat ->
  derivable_pt_lim (fun t => softmax_of d (fun k => x k + t * unit_vector j k) i) 0
                   (softmax_jacobian (softmax_of d x) i j).

(** A uniform error bounds the mean error. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems RealFacts WitnessSizes.
Open Scope R_scope.

Lemma integral_of_constant (a : R) : is_RInt (fun _ => a) 0 1 a.
Proof.
  replace a with (scal (1 - 0) a) at 1 by (unfold scal; simpl; unfold mult; simpl; ring).
  apply (is_RInt_const 0 1 a).
Qed.

(** A bound on the cube is a bound on the integral, since the cube has the volume 1. *)
Lemma integral_le_supremum d n l g v : (forall X, in_cube d n X -> g X <= v) ->
  forall X, in_cube d n X -> integral_le l g X v.
Proof.
  intros Bound. induction l as [|p l IH]; intros X HX; [now apply Bound|].
  exists (fun _ => v), v. split; [apply integral_of_constant|]. split; [lra|].
  intros x Hx. apply IH. intros i j Hi Hj. unfold set_entry. destruct andb; auto.
Qed.

Lemma mean_error_le_uniform d n t T f eps :
  0 <= t -> uniform_error_le d n T f eps -> mean_error_le d n t T f eps.
Proof.
  intros Ht Close p q Hp Hq. apply (integral_le_supremum d n).
  - intros X HX. apply power_le_base; auto.
  - intros i j _ _. lra.
Qed.

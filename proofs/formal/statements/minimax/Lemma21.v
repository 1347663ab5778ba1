(** Lemma 21: Bernstein's inequality.

    The law of one draw is an [expectation] of Law.v, as every probability measure is. The repair
    is the factor 2 for the two tails together. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Law.
Import ListNotations.
Open Scope R_scope.

(** The expectation of h (Z t_1 + ... + Z t_m), over m independent draws t_i from E. *)
Fixpoint over_draws {T : Type} (E : expectation T) (Z : T -> R) (m : nat) (h : R -> R) : R :=
  match m with
  | O => h 0
  | S k => upper E (fun t => over_draws E Z k (fun rest => h (Z t + rest)))
  end.

(** The chance that the average of Z over m independent draws has the property A. *)
Definition average_chance {T : Type} (E : expectation T) (Z : T -> R) (m : nat) (A : R -> Prop) :
    R :=
  over_draws E Z m (fun sum => indicator (A (sum / INR m))).

(** Z has the mean 0 and the given variance, and is at most c in size. *)
Definition centred {T : Type} (E : expectation T) (Z : T -> R) (variance c : R) : Prop :=
  upper E Z = 0 /\ lower E Z = 0 /\ upper E (fun t => Z t ^ 2) = variance /\
  forall t, Rabs (Z t) <= c.

(** Each tail of the average is at most beta, and the two together at most 2 beta. *)
Definition lemma_21 : Prop :=
  forall (T : Type) (E : expectation T) Z variance c m u,
  centred E Z variance c -> 0 < c -> (1 <= m)%nat -> 0 < u ->
  let beta := exp (- (INR m * u ^ 2 / (2 * variance + 2 * c * u / 3))) in
  average_chance E Z m (fun average => u <= average) <= beta /\
  average_chance E Z m (fun average => average <= - u) <= beta /\
  average_chance E Z m (fun average => u <= Rabs average) <= 2 * beta.

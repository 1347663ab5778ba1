(** Lemma 4 of the slides, the restricted Stone–Weierstrass theorem: two points at a time are
    enough. *)

From Coq Require Import Reals List.
Import ListNotations.
Open Scope R_scope.

(** d is a metric on X. *)
Definition is_metric {X : Type} (d : X -> X -> R) : Prop :=
  forall x y z, (d x y = 0 <-> x = y) /\ d x y = d y x /\ d x z <= d x y + d y z.

(** f is 1-Lipschitz. *)
Definition nonexpansive {X : Type} (d : X -> X -> R) (f : X -> R) : Prop :=
  forall x y, Rabs (f x - f y) <= d x y.

(** Of any neighbourhoods [U x] of the points x, finitely many cover the space. *)
Definition is_compact {X : Type} (d : X -> X -> R) : Prop :=
  forall U : X -> X -> Prop, (forall x, exists r, 0 < r /\ forall y, d y x < r -> U x y) ->
  exists centres, forall y, exists x, In x centres /\ U x y.

(** The five hypotheses on the space and on the set L of 1-Lipschitz functions. *)
Inductive hypothesis := Maxima | Minima | Separation | Compactness | Two_points.

(** What each of them says. *)
Definition meets {X : Type} (d : X -> X -> R) (L : (X -> R) -> Prop) (h : hypothesis) : Prop :=
  match h with
  | Maxima => forall f g, L f -> L g -> L (fun x => Rmax (f x) (g x))
  | Minima => forall f g, L f -> L g -> L (fun x => Rmin (f x) (g x))
  | Separation => forall x y a b, Rabs (a - b) < d x y -> exists f, L f /\ f x = a /\ f y = b
  | Compactness => is_compact d
  | Two_points => exists x y : X, x <> y
  end.

(** Every 1-Lipschitz function is a uniform limit of members of L. *)
Definition is_dense {X : Type} (d : X -> X -> R) (L : (X -> R) -> Prop) : Prop :=
  forall f eps, nonexpansive d f -> 0 < eps -> exists g, L g /\ forall x, Rabs (g x - f x) <= eps.

(** A set of 1-Lipschitz functions that meets all five is dense among them. *)
Definition lipschitz_lemma_4 : Prop :=
  forall (X : Type) (d : X -> X -> R) (L : (X -> R) -> Prop),
  is_metric d -> (forall f, L f -> nonexpansive d f) ->
  (forall h, meets d L h) -> is_dense d L.

(** Some space and some L meet all hypotheses but one, and L is not dense. *)
Definition counterexample_without (dropped : hypothesis) : Prop :=
  exists (X : Set) (d : X -> X -> R) (L : (X -> R) -> Prop),
  is_metric d /\ (forall f, L f -> nonexpansive d f) /\
  (forall h, h <> dropped -> meets d L h) /\ ~ is_dense d L.

(** None of the five can be dropped. *)
Definition lipschitz_lemma_4_needs_all : Prop := forall dropped, counterexample_without dropped.

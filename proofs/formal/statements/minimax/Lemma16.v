(** Lemma 16: for any N points of R^d, some unit vector keeps all their shadows apart. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz.
Import ListNotations.
Open Scope R_scope.

(** The factor √(8/(πd))/N² of the lemma. *)
Definition shadow_factor (d N : nat) : R := sqrt (8 / (PI * INR d)) / INR N ^ 2.

(** u has length 1, and shrinks no distance among the points below [factor] times itself. *)
Definition keeps_apart (d : nat) (factor : R) (points : list vec) (u : vec) : Prop :=
  square d u = 1 /\ forall x y, In x points -> In y points ->
    factor * euclid d x y <= Rabs (dot d u x - dot d u y).

(** Some unit vector shrinks no distance among N points below √(8/(πd))/N² of itself, and
    stretches no distance. *)
Definition lemma_16 : Prop :=
  forall d points, (1 <= d)%nat ->
  exists u, keeps_apart d (shadow_factor d (length points)) points u /\
    forall x y, Rabs (dot d u x - dot d u y) <= euclid d x y.

(** The same with the factor 2/N², whatever the dimension. *)
Definition lemma_16_sharper : Prop :=
  forall d points, (1 <= d)%nat ->
  exists u, keeps_apart d (2 / INR (length points) ^ 2) points u.

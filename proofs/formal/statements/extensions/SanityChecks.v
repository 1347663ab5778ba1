(** Checks that the definitions of Model.v mean what they should. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model.
Import ListNotations.
Open Scope R_scope.

(** Two matrices agree in their first r rows and c columns. *)
Definition same_entries (r c : nat) (A B : mat) : Prop :=
  forall i j, (i < r)%nat -> (j < c)%nat -> A i j = B i j.

(** The same shape, and the same list of weights. *)
Definition same_affine (A B : affine) : Prop :=
  inputs A = inputs B /\ outputs A = outputs B /\ affine_weights A = affine_weights B.
Definition same_block (A B : block) : Prop :=
  Forall2 same_affine (hidden A) (hidden B) /\ same_affine (final A) (final B).
Definition same_attention (A B : attention) : Prop :=
  let listed := head_weights (rows A) (head_size A) in
  rows A = rows B /\ head_size A = head_size B /\
  Forall2 (fun g h => listed g = listed h) (heads A) (heads B).
Definition same_stages : list (attention * block) -> list (attention * block) -> Prop :=
  Forall2 (fun a b => same_attention (fst a) (fst b) /\ same_block (snd a) (snd b)).
Definition same_network (T U : transformer) : Prop :=
  tokens T = tokens U /\ d_in T = d_in U /\ d_0 T = d_0 U /\ weights_EB T = weights_EB U /\
  same_block (first_block T) (first_block U) /\ same_stages (stages T) (stages U).

(** A network can hide nothing in the entries that are not counted. *)
Definition only_counted_weights_matter : Prop :=
  forall d n T U X Y, well_formed d n T -> same_network T U ->
  same_entries d n X Y -> same_entries d n (run T X) (run U Y).

(** The ball holds more than constants: a sine is smooth of every order. *)
Definition sine_in_ball : Prop := forall d n s, (1 <= d)%nat -> (1 <= n)%nat ->
  holder_ball d n s 1 1 (fun X _ _ => sin (X O O)).

(** And it leaves out what it should: |x - 1/2| has no derivative. *)
Definition corner_not_in_ball : Prop :=
  forall s lambda M, ~ holder 1 1 (S s) lambda M (fun X => Rabs (X O O - / 2)).

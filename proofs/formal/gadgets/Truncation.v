(** Truncation to [-B, B] moves a number no further from any target within it. *)

From Coq Require Import Reals List Lra.
From Lemmaformer Require Import Model Rate.
From Lemmaformer Require Export Lemma05.
Import ListNotations.
Open Scope R_scope.

Ltac by_cases := unfold truncate, Rmax, Rmin; repeat destruct Rle_dec; unfold Rabs in *;
  repeat destruct Rcase_abs; lra.

Lemma truncate_bounded B y : 0 <= B -> Rabs (truncate B y) <= B.
Proof. intros H. unfold truncate, Rmin. destruct Rle_dec; by_cases. Qed.

Theorem truncate_nearer_target : lemma_5_target.
Proof. intros B a target H. unfold truncate, Rmin. destruct (Rle_dec a B); by_cases. Qed.

(** The trapezoid that is 1 near a given number and 0 far from it. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Blocks Tables.
From Lemmaformer Require Export Lemma17.
Import ListNotations.
Open Scope R_scope.

Definition trapezoid (z : R) : R :=
  hinge (2 * z + 2) - hinge (2 * z + 1) - hinge (2 * z - 1) + hinge (2 * z - 2).

Lemma trapezoid_near z : Rabs z <= 1 / 2 -> trapezoid z = 1.
Proof. unfold trapezoid. name_hinges. split_Rabs; lra. Qed.

Lemma trapezoid_far z : 1 <= Rabs z -> trapezoid z = 0.
Proof. unfold trapezoid. name_hinges. split_Rabs; lra. Qed.

Lemma trapezoid_range z : 0 <= trapezoid z <= 1.
Proof. unfold trapezoid. name_hinges. lra. Qed.

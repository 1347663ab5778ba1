(** Lemma 6: rounding down to a grid.

    A staircase is a sum of ramps of height 1/K, each of which climbs over the last share delta of
    a cell. The paper's has K ramps; the theorems leave out the last, and use a shallow form too.

    Stated in statements/minimax/Lemma06.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export Staircase.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_6_holds : lemma_6.
Proof.
  intros K delta HK Hdelta. split; [|split].
  - intros k. now apply deep_staircase_rounds.
  - now rewrite width_deep_staircase.
  - now apply deep_staircase_le.
Qed.

Theorem lemma_6_without_last_step_holds : lemma_6_without_last_step.
Proof.
  intros K delta HK Hdelta. split; [|split; [|split]].
  - intros k. now apply deep_staircase_rounds.
  - intros x. unfold value. rewrite eval_deep_staircase.
    replace (INR K - 1) with (INR (K - 1)) by now apply minus_INR. now apply stairs_top.
  - now rewrite width_deep_staircase.
  - apply deep_staircase_le; trivial. lia.
Qed.

Theorem lemma_6_shallow_holds : lemma_6_shallow.
Proof.
  intros m K delta HK Hm Hdelta. split; [|split].
  - intros x. unfold value. now rewrite eval_shallow_staircase, eval_deep_staircase.
  - now rewrite width_shallow_staircase.
  - now apply shallow_staircase_le.
Qed.

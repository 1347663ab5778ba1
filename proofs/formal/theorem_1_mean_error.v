(** Theorem 1, as Theorems.v states it: an error of at most eps in L^t, within the printed sizes.

    The witness is that of approximation/Witness.v, whose error is at most eps everywhere.
    So this checks the theorem, and not the paper's proof of it. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems RealFacts WitnessSizes.
From Lemmaformer Require Export MeanError.
Open Scope R_scope.

Theorem theorem_1_proved : theorem_1.
Proof.
  intros d n s lambda M t Hd Hn Hlambda HM Ht gamma exponent.
  assert (Hgamma : 0 < gamma) by (pose proof (pos_INR s); unfold gamma; lra).
  destruct (uniform_approximation d n s lambda M 1 0 exponent) as (c & Hc & Uniform); try easy.
  { apply Rmult_le_compat_r; [left; now apply Rinv_0_lt_compat|]. pose proof (pos_INR (d * n)).
    nra. }
  exists c. split; [easy|]. intros eps f Heps Hf.
  destruct (Uniform eps f Heps Hf) as (T & Formed & Close & Sizes).
  exists T. split; [easy|]. split; [apply mean_error_le_uniform; [lra | easy] | exact Sizes].
Qed.

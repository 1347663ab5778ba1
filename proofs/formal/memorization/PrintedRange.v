(** The R that Lemma 7 prints has room for both variants of the contextual mapping. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot Sequences Stages.
From Lemmaformer Require Import Rounds Tallies LabelLookup Encoding SoftMaximum TokenIds.
From Lemmaformer Require Import ContextMap.
From Lemmaformer Require Export Lemma07.
Import ListNotations.
Open Scope R_scope.

Section Room.
  Variables (n N : nat) (rho : R).
  Hypotheses (Hn : (1 <= n)%nat) (HN : (2 <= N)%nat) (Hrho : 4 <= rho).
  Let r' := (3 * INR n + 1) * rho.
  Let P := stretch Printed n N.

  Lemma repaired_stretch : stretch Repaired n N = sqrt 2 * P.
  Proof.
    unfold P, stretch. cbn [profile_size]. rewrite plus_INR.
    replace (2 * PI * (INR n + INR n)) with (2 * (2 * PI * INR n)) by ring.
    rewrite (sqrt_mult_alt 2) by lra. ring.
  Qed.

  Let large : 1 <= INR n /\ 1 <= sqrt (INR n) /\ 1 <= P /\ 4 * rho <= r' /\ 1 <= sqrt 2 <= 2.
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (sqrt_sqrt 2). pose proof (sqrt_pos 2).
    repeat split; [easy | now apply sqrt_INR_ge_1 | apply stretch_ge_1; auto; lia | unfold r' | |];
      nra.
  Qed.

  Lemma printed_range_large : 2 * r' + 1 <= printed_range n N r' /\
    2 * INR n * P <= printed_range n N r'.
  Proof.
    unfold printed_range. fold P. assert (INR n <= r') by (unfold r'; nra).
    assert (2 * INR n * P <= 2 * r' * P) by nra. assert (2 <= 2 * INR n * P) by nra.
    assert (2 * INR n * P <= 2 * r' * P * sqrt (INR n)) by nra. split; nra.
  Qed.

  Lemma printed_round_bound : round_bound Printed n N r' <= printed_range n N r'.
  Proof. pose proof printed_range_large. apply Rmax_lub; fold P; nra. Qed.

  Lemma repaired_round_bound : round_bound Repaired n N rho <= printed_range n N r'.
  Proof.
    pose proof printed_range_large. apply Rmax_lub; [lra|]. rewrite repaired_stretch.
    assert (0 <= INR n * P) by nra. nra.
  Qed.

  Lemma repaired_sharpness_le : round_sharpness Repaired n N rho <= sharpness n r' P.
  Proof.
    rewrite repaired_sharpness, repaired_stretch. apply Rmult_le_compat_r; [lra|].
    assert (0 < 8 * INR n * sqrt (INR n)) by nra. assert (0 < 8 * INR n * sqrt (INR n) * P) by nra.
    assert (0 < (rho + 1) * sqrt 2 <= r') by nra. apply ln_monotone; nra.
  Qed.

  (** The repaired network is built for the radius r, and X + E is up to 3n + 1 times longer. *)
  Lemma repaired_range :
    (2 * rho + 1) * (stretch Repaired n N * (((3 * INR n + 1 + 1) * rho + raised Repaired)
      * longest_profile Repaired n)) + (3 * INR n + 1 + 1) * rho <= printed_range n N r'.
  Proof.
    assert (wide : sqrt 2 * longest_profile Repaired n <= 2 * INR n * sqrt (INR n)).
    { cbn [longest_profile]. rewrite <- sqrt_mult_alt by lra.
      rewrite <- (sqrt_square (2 * INR n)), <- sqrt_mult_alt by nra. apply sqrt_le_1_alt.
      assert (1 <= INR n ^ 2) by nra. nra. }
    pose proof (sqrt_pos (INR n * (1 + INR n ^ 2)) : 0 <= longest_profile Repaired n).
    rewrite repaired_stretch. unfold printed_range, raised. cbn [counts]. fold P.
    set (top := (3 * INR n + 1 + 1) * rho + 2 * 1).
    assert (0 <= top <= 2 * r' + 1) by (unfold top, r' in *; nra).
    assert (factor : 0 <= (2 * rho + 1) * (sqrt 2 * longest_profile Repaired n)
      <= 2 * r' * sqrt (INR n)).
    { assert ((2 * rho + 1) * (2 * INR n) <= 2 * r') by (unfold r'; nra).
      split; [apply Rmult_le_pos; nra|].
      eapply Rle_trans; [apply Rmult_le_compat_l, wide; lra | nra]. }
    assert (top * ((2 * rho + 1) * (sqrt 2 * longest_profile Repaired n)) * P
            <= (2 * r' + 1) * (2 * r' * sqrt (INR n)) * P)
      by (apply Rmult_le_compat_r, Rmult_le_compat; lra).
    unfold top in *. lra.
  Qed.
End Room.

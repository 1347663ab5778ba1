(** From approximation and entropy to a rate, for any class of truncated functions.

    With the sizes meant for N samples, a class comes within N^(-a) of the target, and has an
    entropy of the order N^b times some logarithms, where 2a + b = 1. The risk is then of the
    order N^(-2a) + N^b logarithms / m. The paper takes N = m; N = m / logarithms is better. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Law Rate Sums RealFacts Expectations Oracle Entropy.
From Lemmaformer Require Import Truncation.
Import ListNotations.
Open Scope R_scope.

(** Every function of the Hölder ball has a truncated function within A of it in the class. *)
Definition approximates (d n s : nat) (lambda M B : R) (F : (cube d n -> R) -> Prop) (A : R) :
  Prop :=
  forall f0, holder d n s lambda M f0 -> exists g : mat -> R,
    F (fun x => truncate B (g (proj1_sig x))) /\ forall X, in_cube d n X -> Rabs (g X - f0 X) <= A.

Lemma holder_of_zero d n s lambda M : 0 <= M -> holder d n s lambda M (fun _ => 0).
Proof.
  intros HM. induction s; (split; [intros; now rewrite Rabs_R0 |]).
  - intros. rewrite Rminus_0_r, Rabs_R0. apply Rmult_le_pos; auto using power_nonneg.
  - exists (fun _ _ _ => 0). split; auto. intros X _ e He. exists 1. split; [lra |]. intros Y _ _.
    rewrite Sum_zero by (intros; apply Sum_zero; intros; ring). rewrite !Rminus_0_r, Rabs_R0.
    apply Rmult_le_pos; [lra | apply sqrt_pos].
Qed.

Lemma ln_square_range m : 2 <= m -> 1 / 4 <= ln m ^ 2 < m.
Proof.
  intros Hm. pose proof (ln_above_half m Hm). split; [nra |].
  rewrite <- (exp_ln m) at 2 by lra. set (t := ln m) in *.
  replace (exp t) with ((exp (t / 4) * exp (t / 4)) * (exp (t / 4) * exp (t / 4)))
    by (rewrite <- !exp_plus; f_equal; field).
  pose proof (exp_ineq1 (t / 4) ltac:(lra)). pose proof (pow2_ge_0 (1 - t / 4)).
  assert (t < exp (t / 4) * exp (t / 4)) by nra. nra.
Qed.

Lemma balanced_budget_range m logarithms : 1 / 4 <= logarithms < m -> 1 < m / logarithms <= 4 * m.
Proof. intros H. assert (m / logarithms * logarithms = m) by (field; lra). split; nra. Qed.

Section Exponents.
  Variables (d n s : nat) (lambda : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (Hlambda : 0 < lambda).
  Let D := INR (d * n).
  Let gamma := INR s + lambda.
  Let a := gamma / (2 * gamma + D).
  Let b := D / (2 * gamma + D).

  Lemma exponents : 0 < gamma /\ 1 <= D /\ 0 < a /\ 0 < b /\ 2 * a + b = 1.
  Proof.
    assert (0 < gamma) by (pose proof (pos_INR s); unfold gamma; lra).
    assert (1 <= D) by (apply INR_ge_1; nia).
    repeat split; auto; try (apply Rdiv_lt_0_compat; lra). unfold a, b. field. lra.
  Qed.

  (** The error eps = N^(-a) turns the powers of 1/eps in a network's sizes into powers of N. *)
  Lemma error_of_budget N : 1 < N -> let eps := / Rpower N a in
    0 < eps < 1 /\ ln (1 / eps) = a * ln N /\ (forall e, power (1 / eps) e = Rpower N (a * e)) /\
    power (1 / eps) (D / gamma) = Rpower N b /\ power (1 / eps) (1 / gamma) <= Rpower N b.
  Proof.
    intros HN eps. destruct exponents as (Hgamma & HD & Ha & Hb & _).
    assert (Large : 1 < Rpower N a) by (rewrite <- (Rpower_O N) by lra; apply Rpower_lt; lra).
    replace (1 / eps) with (Rpower N a) by (unfold eps; field; lra).
    assert (Powers : forall e, power (Rpower N a) e = Rpower N (a * e))
      by (intros; now rewrite power_Rpower, Rpower_mult by lra).
    assert (Cells : power (Rpower N a) (D / gamma) = Rpower N b)
      by (rewrite Powers; f_equal; unfold a, b; field; lra).
    repeat split; trivial.
    - apply Rinv_0_lt_compat. lra.
    - rewrite <- Rinv_1. apply Rinv_lt_contravar; lra.
    - apply ln_exp.
    - rewrite <- Cells.
      apply power_le_exponent, Rmult_le_compat_r; auto using Rlt_le, Rinv_0_lt_compat.
  Qed.

  Variables (M B sigma K : R).
  Hypotheses (HM : 0 <= M) (HB : 0 < B) (Hsigma : 0 <= sigma) (HK : 0 < K).

  (** The constant of the rate, when K is that of the entropy. *)
  Definition rate_constant : R := 28 + 128 * (B + sigma) + 48 * (B + sigma) ^ 2 * (K + 4).

  Lemma rate_constant_positive : 0 < rate_constant.
  Proof. unfold rate_constant. assert (0 < (B + sigma) ^ 2) by nra. nra. Qed.

  Variables (F : (cube d n -> R) -> Prop) (m : nat).
  Hypotheses (Hm : (2 <= m)%nat) (HF : forall f, F f -> forall x, Rabs (f x) <= B).
  Let Hm2 : 2 <= INR m := le_INR 2 m Hm.

  (** The oracle inequality, when each of its terms is of the order of the rate. *)
  Lemma learns_at A rate u : approximates d n s lambda M B F A ->
    entropy_le F (INR m) (K * (INR m * rate)) ->
    A ^ 2 <= 4 * rate -> 1 <= 4 * (INR m * rate) -> 0 <= u <= 4 * (INR m * rate) ->
    learns d n s lambda M B sigma F m rate_constant rate (2 * exp (- u)).
  Proof.
    intros Approximant (centres & Cover & Entropy) Bias Radius Hu. split.
    { destruct (Approximant _ (holder_of_zero d n s lambda M HM)) as (g & Member & _). eauto. }
    intros f0 P Smooth Bounded. destruct (Approximant f0 Smooth) as (g & Member & Close).
    assert (Inverse : 0 < / INR m /\ INR m * / INR m = 1)
      by (split; [apply Rinv_0_lt_compat | field]; lra).
    apply Rle_trans with (exp (- u)); [| pose proof (exp_pos (- u)); lra].
    eapply Rle_trans; [| apply (oracle_inequality_proved _ sigma B P (fun x => f0 (proj1_sig x))
                                  F centres A (/ INR m) rate u m); trivial; try lra; try lia].
    - apply probability_mono. intros data _ (f & Least & Risk). exists f. split; [easy |].
      assert (Fine : / INR m <= 4 * rate) by (apply (Rmult_le_reg_l (INR m)); lra).
      assert (Spread : (ln (INR (length centres) + 2) + u) / INR m <= (K + 4) * rate).
      { apply (Rmult_le_reg_r (INR m)); [lra |]. unfold Rdiv. rewrite Rmult_assoc, Rinv_l; lra. }
      apply (Rmult_le_compat_l (B + sigma)) in Fine; [| lra].
      apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 (B + sigma))) in Spread.
      unfold rate_constant in Risk. lra.
    - intros [X HX]. now apply Bounded.
    - eexists. split; [exact Member |]. intros [X HX].
      exact (Rle_trans _ _ _ (truncate_nearer_target B _ _ (Bounded X HX)) (Close X HX)).
  Qed.

  (** Any budget N from about m / logarithms on gives the rate N^b logarithms / m. *)
  Lemma learns_with_budget N logarithms rate u : 1 <= N -> 1 / 4 <= logarithms ->
    approximates d n s lambda M B F (/ Rpower N a) ->
    entropy_le F (INR m) (K * (Rpower N b * logarithms)) ->
    INR m <= 4 * N * logarithms -> INR m * rate = Rpower N b * logarithms ->
    0 <= u <= 4 * (INR m * rate) ->
    learns d n s lambda M B sigma F m rate_constant rate (2 * exp (- u)).
  Proof.
    intros HN Hlogarithms Approximant Entropy Budget Rate Hu.
    destruct exponents as (_ & _ & _ & Hb & Sum).
    pose proof (Rpower_ge_1 N b HN (Rlt_le _ _ Hb)). assert (0 < Rpower N a) by apply exp_pos.
    apply (learns_at _ _ _ Approximant); [now rewrite Rate | | nra | easy].
    assert (Whole : Rpower N a * Rpower N a * Rpower N b = N).
    { rewrite <- !Rpower_plus. replace (a + a + b) with 1 by lra. apply Rpower_1. lra. }
    apply (Rmult_le_reg_r (N * INR m)); [nra |].
    replace (4 * rate * (N * INR m)) with (4 * N * (INR m * rate)) by ring.
    replace ((/ Rpower N a) ^ 2 * (N * INR m)) with (Rpower N b * INR m); [rewrite Rate; nra |].
    rewrite <- Whole at 3. field. lra.
  Qed.

  (** The paper's choice, N = m. *)
  Theorem learns_with_full_budget : approximates d n s lambda M B F (/ Rpower (INR m) a) ->
    entropy_le F (INR m) (K * (Rpower (INR m) b * ln (INR m) ^ 2)) ->
    learns d n s lambda M B sigma F m rate_constant
      (Rpower (INR m) (- (2 * gamma / (2 * gamma + D))) * ln (INR m) ^ 2)
        (2 * exp (- Rpower (INR m) b)).
  Proof.
    intros Approximant Entropy.
    destruct exponents as (_ & _ & _ & _ & Sum), (ln_square_range _ Hm2).
    set (rate := _ * ln (INR m) ^ 2). assert (0 < Rpower (INR m) b) by apply exp_pos.
    assert (Rate : INR m * rate = Rpower (INR m) b * ln (INR m) ^ 2).
    { unfold rate. rewrite <- (Rpower_1 (INR m)) at 1 by lra.
      rewrite <- Rmult_assoc, <- Rpower_plus. do 2 f_equal. unfold a in Sum. lra. }
    apply (learns_with_budget (INR m) (ln (INR m) ^ 2)); trivial; [lra | nra | rewrite Rate; nra].
  Qed.

  (** The choice N = m / logarithms, which makes the two terms equal. *)
  Theorem learns_with_balanced_budget logarithms : 1 / 4 <= logarithms < INR m ->
    let N := INR m / logarithms in
    let rate := Rpower (logarithms / INR m) (2 * gamma / (2 * gamma + D)) in
    approximates d n s lambda M B F (/ Rpower N a) ->
    entropy_le F (INR m) (K * (Rpower N b * logarithms)) ->
    learns d n s lambda M B sigma F m rate_constant rate (2 * exp (- (INR m * rate))).
  Proof.
    intros Range N rate Approximant Entropy. destruct exponents as (_ & _ & _ & _ & Sum).
    destruct (balanced_budget_range _ _ Range) as [HN _]. fold N in HN.
    assert (Whole : N * logarithms = INR m) by (unfold N; field; lra).
    assert (0 < rate) by apply exp_pos.
    apply (learns_with_budget N logarithms); trivial; [lra | lra | lra | | nra].
    replace b with (1 + - (2 * gamma / (2 * gamma + D))) by (unfold a in Sum; lra).
    rewrite Rpower_plus, Rpower_1, <- Whole by lra.
    replace rate with (Rpower N (- (2 * gamma / (2 * gamma + D)))); [ring |].
    unfold rate. replace (logarithms / INR m) with (/ N) by (unfold N; field; lra).
    unfold Rpower. rewrite ln_Rinv by lra. f_equal. ring.
  Qed.
End Exponents.

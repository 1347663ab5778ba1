(** Lemma 21: Bernstein's inequality. Each tail is at most beta, so both are at most 2 beta.

    The law of one draw is an [expectation] of Law.v, as every probability measure is. The proof
    is Chernoff's bound, with exp y <= 1 + y + y^2 / (2 (1 - a/3)) for y <= a < 3.

    Stated in statements/minimax/Lemma21.v. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law RealFacts Expectations.
From Lemmaformer Require Export Lemma21.
Import ListNotations.
Open Scope R_scope.

(** * Draws as samples without noise *)

(** The law of a value that is known in advance. *)
Definition surely {T : Type} (t : T) : expectation T.
Proof. refine {| upper f := f t |}; intros; auto; lra. Defined.

(** Draws from E, with no noise. *)
Definition noiseless {T : Type} (E : expectation T) : law T 0.
Proof.
  refine {| design := E; noise _ := surely 0 |}. intros _ t cap. cbn [upper surely].
  replace (0 ^ 2 * t ^ 2 / 2) with (t * 0) by field. apply Rmin_r.
Defined.

Lemma average_chance_as_probability {T : Type} (E : expectation T) Z m A :
  average_chance E Z m A = probability (noiseless E) Z m (fun data => A (total snd data / INR m)).
Proof.
  assert (Same : forall k h, over_draws E Z k h
                   = over_samples (noiseless E) Z k (fun data => h (total snd data))).
  { induction k as [| k IH]; intros h; [reflexivity |].
    cbn [over_draws over_samples design noise noiseless upper surely total snd].
    f_equal. apply functional_extensionality. intros t. now rewrite IH, Rplus_0_r. }
  apply Same.
Qed.

(** * A parabola above the exponential *)

(** The mean-value theorem between 0 and x, for a function that starts at 0. *)
Lemma mean_slope (f f' : R -> R) x : x <> 0 -> (forall y, is_derive f y (f' y)) -> f 0 = 0 ->
  exists y, 0 < x * y /\ f x = f' y * x.
Proof.
  intros Hx Derivative Start. setoid_rewrite is_derive_Reals in Derivative.
  destruct (Rdichotomy _ _ Hx) as [Negative | Positive].
  - destruct (MVT_cor2 f f' x 0) as (y & Mean & Between); auto. exists y. split; nra.
  - destruct (MVT_cor2 f f' 0 x) as (y & Mean & Between); auto. exists y. split; nra.
Qed.

(** The difference of the two sides is convex, and touches 0 at 0. *)
Lemma exp_remainder x : (1 - x / 3) * (exp x - 1 - x) <= x ^ 2 / 2.
Proof.
  destruct (Req_dec x 0) as [-> | Hx]; [rewrite exp_0; lra |].
  set (slope y := (y + 2 + (y - 2) * exp y) / 3).
  destruct (mean_slope (fun y => y ^ 2 / 2 - (1 - y / 3) * (exp y - 1 - y)) slope x Hx)
    as (y & Hy & First).
  { intros y. unfold slope. auto_derive; [easy | field]. }
  { rewrite exp_0. field. }
  destruct (mean_slope slope (fun z => (1 + (z - 1) * exp z) / 3) y) as (z & _ & Second).
  { intros ->. lra. }
  { intros z. unfold slope. auto_derive; [easy | field]. }
  { unfold slope. rewrite exp_0. field. }
  assert (0 <= 1 + (z - 1) * exp z).
  { pose proof (exp_ineq1_le (- z)). pose proof (exp_opp_mul z). pose proof (exp_pos z). nra. }
  rewrite Second in First. nra.
Qed.

Lemma exp_parabola y a : y <= a < 3 -> exp y <= 1 + y + / (2 * (1 - a / 3)) * y ^ 2.
Proof.
  intros Range. pose proof (exp_remainder y). pose proof (exp_ineq1_le y).
  apply (Rmult_le_reg_l (1 - a / 3)); [lra |].
  replace (_ * (1 + y + _)) with ((1 - a / 3) * (1 + y) + y ^ 2 / 2) by (field; lra). nra.
Qed.

(** For t = u / (variance + c u / 3), a parabola whose mean is at most 1 + t u / 2. *)
Lemma best_parabola variance c u : 0 <= variance -> 0 < c -> 0 < u ->
  let t := u / (variance + c * u / 3) in
  exists k, 0 <= k /\ k * variance <= t * u / 2 /\ forall z, z <= c ->
    exp (t * z) <= 1 + t * z + k * z ^ 2.
Proof.
  intros Hvariance Hc Hu t. assert (Product : 0 < c * u) by nra.
  assert (Ht : 0 < t) by (apply Rdiv_lt_0_compat; lra).
  assert (Equation : t * (variance + c * u / 3) = u) by (unfold t; field; lra).
  destruct Hvariance as [Positive | <-].
  - assert (Range : t * c < 3) by nra. exists (/ (2 * (1 - t * c / 3)) * t ^ 2). repeat split.
    + apply Rmult_le_pos; [left; apply Rinv_0_lt_compat; lra | apply pow2_ge_0].
    + right. unfold t. field. lra.
    + intros z Hz. pose proof (exp_parabola (t * z) (t * c) ltac:(nra)). lra.
  - (* Without variance, any parabola will do. *)
    pose proof (exp_pos 3). exists ((1 + exp 3) * t ^ 2). repeat split; [nra | nra |].
    intros z Hz. assert (Range : t * z <= 3) by (assert (t * c = 3) by nra; nra).
    replace (_ * z ^ 2) with ((1 + exp 3) * (t * z) ^ 2) by ring. revert Range. generalize (t * z).
    intros y Range%exp_monotone. destruct (Rle_dec y 1).
    + pose proof (exp_parabola y (3 / 2) ltac:(lra)) as Parabola.
      replace (/ (2 * (1 - 3 / 2 / 3))) with 1 in Parabola by field. nra.
    + assert (1 <= y ^ 2) by nra. nra.
Qed.

(** * One tail *)

Section Tail.
  Context {T : Type} (E : expectation T) (Z : T -> R) (variance c u sign : R).
  Hypotheses (Hc : 0 < c) (Hu : 0 < u) (Hsign : sign = 1 \/ sign = -1).
  Hypothesis Centred : centred E Z variance c.

  Let t := u / (variance + c * u / 3).
  Let score (draw : T * R) := t * (sign * snd draw) - t * u / 2.

  Let Z_bounded : Law.bounded Z.
  Proof. exists c. apply Centred. Qed.

  Let square_bounded : Law.bounded (fun x => Z x ^ 2).
  Proof.
    exists (c ^ 2). intros x. rewrite <- RPow_abs. apply pow_incr.
    split; [apply Rabs_pos | apply Centred].
  Qed.

  Let variance_nonneg : 0 <= variance.
  Proof. destruct Centred as (_ & _ & <- & _). apply upper_ge; auto using pow2_ge_0. Qed.

  Let mean_zero : upper E (fun x => sign * Z x) <= 0.
  Proof.
    destruct Centred as (Upper & Lower & _). unfold lower in Lower. destruct Hsign as [-> | ->].
    - rewrite <- Upper. apply upper_mono; auto with bounded. intros; lra.
    - apply Rle_trans with (upper E (fun x => - Z x)); [| lra].
      apply upper_mono; auto with bounded. intros; lra.
  Qed.

  Lemma score_moment : unit_moment (noiseless E) Z score.
  Proof.
    intros h M a Bounded Below. cbn [design noise noiseless upper surely].
    (* On the range of Z, the exponential lies below 1 plus a parabola. *)
    destruct (best_parabola variance c u variance_nonneg Hc Hu) as (k & Hk & Small & Parabola).
    fold t in Small, Parabola. assert (Ht : 0 < t) by (apply Rdiv_lt_0_compat; nra).
    pose proof (exp_pos (a - t * u / 2)) as Factor. set (factor := exp (a - t * u / 2)) in Factor.
    set (parabola x := t * (sign * Z x) + k * Z x ^ 2).
    (* Z is centred, so the mean of that parabola is k times the variance, at most t u / 2. *)
    assert (Mean : upper E parabola <= t * u / 2).
    { eapply Rle_trans; [apply upper_add; auto with bounded |].
      rewrite (upper_scale _ E t), (upper_scale _ E k) by auto using Rlt_le with bounded.
      destruct Centred as (_ & _ & -> & _). nra. }
    (* Take the expectation of the pointwise bound. *)
    eapply Rle_trans; [apply (upper_le_affine E _ parabola factor factor) |].
    - now exists M.
    - unfold parabola. auto with bounded.
    - lra.
    - intros x. apply (Rle_trans _ _ _ (Below x 0)). unfold score, parabola. cbn [snd].
      replace (a + _) with (a - t * u / 2 + t * (sign * Z x)) by ring. rewrite exp_plus.
      fold factor.
      assert (Range : sign * Z x <= c /\ (sign * Z x) ^ 2 = Z x ^ 2).
      { destruct Centred as (_ & _ & _ & Size). specialize (Size x). apply Rabs_le_iff in Size.
        destruct Hsign as [-> | ->]; lra. }
      specialize (Parabola _ (proj1 Range)). rewrite (proj2 Range) in Parabola.
      apply (Rmult_le_compat_l factor) in Parabola; lra.
    - (* Last, 1 + t u / 2 <= exp (t u / 2). *)
      replace a with (a - t * u / 2 + t * u / 2) by ring. rewrite exp_plus. fold factor.
      pose proof (exp_ineq1_le (t * u / 2)). nra.
  Qed.

  Lemma one_tail m (A : R -> Prop) :
    (1 <= m)%nat -> (forall average, A average -> u <= sign * average) ->
    average_chance E Z m A <= exp (- (INR m * u ^ 2 / (2 * variance + 2 * c * u / 3))).
  Proof.
    intros Hm%INR_ge_1 Tail. assert (0 < c * u) by nra.
    assert (Ht : 0 < t) by (apply Rdiv_lt_0_compat; lra).
    rewrite average_chance_as_probability.
    eapply Rle_trans; [| apply (chernoff (noiseless E) Z score m _ score_moment)].
    apply probability_mono. intros data <- Large%Tail.
    assert (Total : total score data = t * (sign * total snd data) - INR (length data) * t * u / 2).
    { clear Hm Large. induction data as [| draw data IH]; [simpl; field |].
      cbn [total length]. rewrite IH, S_INR. unfold score. field. }
    rewrite Total. set (m := INR (length data)) in *.
    replace (m * u ^ 2 / _) with (m * t * u / 2) by (unfold t; field; lra).
    apply (Rmult_le_compat_l (m * t)) in Large; [| nra].
    replace (m * t * (sign * _)) with (t * (sign * total snd data)) in Large by (field; lra). lra.
  Qed.
End Tail.

Theorem lemma_21_holds : lemma_21.
Proof.
  intros T E Z variance c m u Centred Hc Hm Hu beta.
  assert (Above : average_chance E Z m (fun average => u <= average) <= beta)
    by (apply (one_tail E Z variance c u 1); auto; intros; lra).
  assert (Below : average_chance E Z m (fun average => average <= - u) <= beta)
    by (apply (one_tail E Z variance c u (-1)); auto; intros; lra).
  repeat split; trivial. replace (2 * beta) with (beta + beta) by ring.
  eapply Rle_trans; [| exact (Rplus_le_compat _ _ _ _ Above Below)].
  rewrite !average_chance_as_probability.
  apply probability_or. intros data _. unfold Rabs. destruct Rcase_abs; lra.
Qed.

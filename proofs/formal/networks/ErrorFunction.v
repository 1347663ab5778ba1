(** The area under the bell curve, of which [erf] is a multiple.

    The Interval library lacks it. Both expansions here come from one integration by parts:
    [area_series] serves for a value, and [area_near] for a Taylor model. *)

From Coquelicot Require Import Coquelicot.
From Coq Require Import QArith Reals List Lra Lia.
From Lemmaformer Require Import Model Fractions Calculus.
Import ListNotations.
Open Scope R_scope.

Definition bell (t : R) : R := exp (- t ^ 2).
Definition area (x : R) : R := RInt bell 0 x.

Lemma bell_bounds t : 0 < bell t <= 1.
Proof.
  split; [apply exp_pos|]. rewrite <- exp_0. unfold bell.
  destruct (pow2_ge_0 t) as [P|<-]; [left; apply exp_increasing; lra|right; f_equal; lra].
Qed.

Lemma bell_slope t : has_slope bell t (-2 * t * bell t).
Proof. apply is_derive_Reals. unfold bell. auto_derive; [exact I|]. simpl. ring. Qed.

Lemma area_slope x : has_slope area x (bell x).
Proof.
  assert (C : forall t, continuous bell t).
  { intros t. apply (ex_derive_continuous bell). eexists. apply is_derive_Reals, bell_slope. }
  apply is_derive_Reals, (is_derive_RInt bell area 0), C. apply filter_forall. intros b.
  apply (RInt_correct bell), (ex_RInt_continuous bell). intros t _. apply C.
Qed.

Lemma area_mean c y : exists t, is_between c y t /\ area y = area c + bell t * (y - c).
Proof. apply mean_value. intros t _. apply area_slope. Qed.

Lemma area_rises x y : x <= y -> area x <= area y.
Proof. destruct (area_mean x y) as (t & _ & ->). pose proof (bell_bounds t). nra. Qed.

(** The closer f comes to solving f' = 1 + 2 t f, the smaller is the last term. *)
Lemma area_by_parts f slope c y : (forall t, has_slope f t (slope t)) -> f c = 0 ->
  exists t, is_between c y t /\
    area y = area c + bell y * f y + bell t * (1 + 2 * t * f t - slope t) * (y - c).
Proof.
  intros D Z.
  destruct (mean_value (fun t => area t + -1 * (bell t * f t))
              (fun t => bell t * (1 + 2 * t * f t - slope t)) c y) as (t & T & E).
  - intros t _. eapply slope_equal.
    + apply sum_rule; [apply area_slope|]. apply product_rule; [apply constant_rule|].
      apply product_rule; [apply bell_slope|apply D].
    + cbv beta. ring.
  - exists t. rewrite Z in E. split; [exact T|lra].
Qed.

(** * A series without cancellation *)

Definition odd_number (k : nat) : Z := 2 * Z.of_nat k + 1.

Fixpoint series_term (n : nat) (x : R) : R :=
  match n with O => 1 | S k => series_term k x / IZR (odd_number k) * (2 * (x * x)) end.

Definition series_sum (n : nat) (x : R) : R :=
  Sum n (fun k => series_term k x / IZR (odd_number k)).

Lemma odd_number_positive k : 0 < IZR (odd_number k).
Proof. apply IZR_lt. unfold odd_number. lia. Qed.

Lemma series_term_bounds n t x : t * t <= x * x -> 0 <= series_term n t <= series_term n x.
Proof.
  intros L. induction n as [|k IH]; cbn [series_term]; [lra|].
  pose proof (Rinv_0_lt_compat _ (odd_number_positive k)). pose proof (Rle_0_sqr t : 0 <= t * t).
  split; [apply Rmult_le_pos|apply Rmult_le_compat]; nra.
Qed.

Lemma series_slopes n x :
  has_slope (fun t => t * series_term n t) x (IZR (odd_number n) * series_term n x) /\
  has_slope (fun t => t * series_sum n t) x (1 + 2 * x * (x * series_sum n x) - series_term n x).
Proof.
  unfold series_sum. induction n as [|k [Term Total]]; cbn [series_term Sum].
  { split; (eapply slope_equal; [apply product_rule; [apply identity_rule|apply constant_rule]|]);
      unfold odd_number; cbn [Z.of_nat Z.mul Z.add]; lra. }
  pose proof (odd_number_positive k) as P.
  replace (odd_number (S k)) with (odd_number k + 2)%Z by (unfold odd_number; lia).
  rewrite plus_IZR. set (odd := IZR (odd_number k)) in *. split; eapply slope_equal.
  - apply (derivable_pt_lim_ext (fun t => t * series_term k t * (2 / odd * (t * t)))).
    { intros t. field. lra. }
    apply product_rule; [exact Term|]. apply product_rule; [apply constant_rule|].
    apply product_rule; apply identity_rule.
  - cbv beta. field. lra.
  - eapply derivable_pt_lim_ext; [intros t; symmetry; apply Rmult_plus_distr_l|].
    apply sum_rule; [exact Total|].
    apply (derivable_pt_lim_ext (fun t => t * series_term k t * / odd)); [intros t; lra|].
    apply product_rule; [exact Term|apply constant_rule].
  - cbv beta. field. lra.
Qed.

Theorem area_series n x :
  exists rest, 0 <= rest <= series_term n x /\ area x = x * (bell x * series_sum n x + rest).
Proof.
  destruct (area_by_parts _ _ 0 x (fun t => proj2 (series_slopes n t))) as (t & T & ->); [lra|].
  exists (bell t * series_term n t). split.
  - pose proof (bell_bounds t). destruct (series_term_bounds n t x); [destruct T|]; nra.
  - replace (area 0) with 0 by (symmetry; apply (RInt_point 0 bell)). ring.
Qed.

(** * A polynomial about any centre *)

(** 1 + 2 (c + h) p - p', for a polynomial p in h. *)
Definition defect (c : Q) (p : list Q) : list Q :=
  poly_plus (2 * c) p (poly_plus 2 (0%Q :: p) (poly_plus (-1) (derivative p) [1%Q])).

(** The coefficients from the [k]th on that leave no defect, after two that are known. *)
Fixpoint solving (count : nat) (c : Q) (k : positive) (earlier last : Q) : list Q :=
  match count with
  | O => []
  | S m => let a := qmul (c * last + earlier) (2 # k) in a :: solving m c (Pos.succ k) last a
  end.

Definition local_polynomial (count : nat) (c : Q) : list Q := (0 :: 1 :: solving count c 2 0 1)%Q.

Theorem area_near count c y : let p := local_polynomial count c in
  exists t, is_between (Q2R c) y t /\
    area y = area (Q2R c) + bell y * horner p (y - Q2R c)
             + bell t * horner (defect c p) (t - Q2R c) * (y - Q2R c).
Proof.
  intros p. destruct (area_by_parts (fun t => horner p (t - Q2R c))
                        (fun t => horner (derivative p) (t - Q2R c)) (Q2R c) y) as (t & T & ->).
  - intros t. eapply slope_equal.
    + apply (chain_rule (horner p)); [|apply horner_derivative].
      apply sum_rule; [apply identity_rule|apply constant_rule].
    + cbv beta. lra.
  - unfold p, local_polynomial. cbn [horner]. to_reals. ring.
  - exists t. split; [exact T|]. clearbody p. unfold defect. rewrite !horner_plus. cbn [horner].
    to_reals. ring.
Qed.

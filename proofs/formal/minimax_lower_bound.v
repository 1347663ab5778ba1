(** Stone's lower bound: no estimator is faster than m^(-2 gamma / (2 gamma + D)).

    Take K of the order m^(1/(2 gamma + D)), and K^D bumps of a height of the order K^(-gamma), each
    with its own sign. Every such landscape is in the Hölder ball. The samples carry less than
    a fifth of a nat for each bump, so on some landscape the estimator gets a fixed share of the
    signs wrong. That costs the square of the height. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Theorems Law Rate Measure Minimax.
From Lemmaformer Require Import RealFacts Sums Expectations Bump Landscape Patterns.
Open Scope R_scope.

Lemma signs_unit theta : signs theta -> forall i, Rabs (theta i) <= 1.
Proof. intros Signs i. apply Rabs_le. destruct (Signs i); lra. Qed.

Lemma positions_count d n : length (positions d n) = (d * n)%nat.
Proof. unfold positions. now rewrite prod_length, !seq_length. Qed.

Section Grid.
  Variables (d n s K : nat) (b a sigma : R) (P : law (cube d n) sigma).
  Hypotheses (HK : (1 <= K)%nat) (Hb : 0 < b) (Ha : 0 < a) (Hsigma : 0 < sigma).
  Hypothesis Bound : forall k t, (k < S (s + 2))%nat -> Rabs (bump s k t) <= b.
  Hypothesis Standard : standard_law d n sigma P.

  Definition signed_bumps (theta : vec) (X : mat) : R :=
    a * landscape s K (positions d n) (fun _ => O) theta X.

  Let A := a * (12 * b) ^ (d * n).

  Lemma signed_bumps_small theta X : signs theta -> Rabs (signed_bumps theta X) <= A.
  Proof.
    intros Signs. apply Rabs_mult_le; [apply Rabs_le; lra |]. rewrite <- positions_count.
    apply landscape_size; auto using signs_unit, Nat.le_0_l.
  Qed.

  Lemma signed_bumps_apart theta theta' : signs theta -> signs theta' ->
    a ^ 2 * (energy s / INR K) ^ (d * n) * disagreement (K ^ (d * n)) theta theta'
    <= lower (design P) (fun x => (signed_bumps theta (proj1_sig x)
      - signed_bumps theta' (proj1_sig x)) ^ 2).
  Proof.
    intros Signs Signs'. set (h X := - (signed_bumps theta X - signed_bumps theta' X) ^ 2).
    assert (Bh : bounded h).
    { apply bounded_opp, (bounded_between _ 0 ((A + A) ^ 2)). intros X.
      split; [apply pow2_ge_0 |]. apply pow_maj_Rabs, Rabs_plus_le; rewrite ?Rabs_Ropp;
        now apply signed_bumps_small. }
    unfold lower. apply Ropp_le_cancel. rewrite Ropp_involutive.
    eapply Rle_trans; [right; apply (proj1 Standard h Bh) |]. rewrite <- positions_count.
    apply landscape_energy; auto using positions_distinct, pow2_ge_0.
    intros Y _. rewrite <- landscape_minus. unfold h, signed_bumps. lra.
  Qed.

  (** The bound for one grid, with its constants. *)
  Theorem some_landscape_is_missed m estimate delta u : A <= 1 / 2 ->
    delta <= a ^ 2 * energy s ^ (d * n) / 20 ->
    2 * u + INR m * (A / sigma) ^ 2 <= INR K ^ (d * n) / 5 ->
    exists theta, signs theta /\
      let target := fun x : cube d n => signed_bumps theta (proj1_sig x) in
      probability P target m (fun data => delta <= capped_risk P target (estimate data))
      >= 1 - exp (- u).
  Proof.
    intros HA Hdelta Hu. pose proof (INR_ge_1 K HK). pose proof (energy_positive s).
    apply (some_pattern_is_missed P Hsigma (proj2 Standard) (K ^ (d * n))
             (fun theta x => signed_bumps theta (proj1_sig x)) A
               (a ^ 2 * (energy s / INR K) ^ (d * n)));
      auto using signed_bumps_small, signed_bumps_apart; rewrite ?pow_INR; auto.
    - apply Rmult_lt_0_compat; apply pow_lt; [| apply Rdiv_lt_0_compat]; lra.
    - rewrite Rmult_assoc, <- Rpow_mult_distr.
      now replace (energy s / INR K * INR K) with (energy s) by (field; lra).
  Qed.
End Grid.

Theorem minimax_lower_bound_proved : minimax_lower_bound.
Proof.
  intros d n s lambda M sigma Hd Hn Hl HM Hsigma gamma rho.
  assert (HD : (1 <= d * n)%nat) by nia. pose proof (INR_ge_1 _ HD) as D1.
  assert (Hgamma : 0 < gamma) by (pose proof (pos_INR s); unfold gamma; lra).
  destruct (bump_bounded s _ (le_n _)) as (b & Hb & Bound).
  (* The height is top / K^gamma, where top is at most 1/2, M/2 and sigma. *)
  set (C := (12 * b) ^ (d * n)). assert (HC : 0 < C) by (apply pow_lt; lra).
  assert (exists top, 0 < top /\ top <= 1 / 2 /\ top <= M / 2 /\ top <= sigma) as (top & Top).
  { exists (Rmin (1 / 2) (Rmin (M / 2) sigma)). clear - HM Hsigma. real_cases; lra. }
  pose proof (power_pos 16 gamma ltac:(lra)) as Sixteen.
  pose proof (pow_lt _ (d * n) (energy_positive s)) as Energy.
  assert (Least : 0 < top / C / power 16 gamma) by (repeat apply Rdiv_lt_0_compat; lra).
  exists ((top / C / power 16 gamma) ^ 2 * energy s ^ (d * n) / 20).
  split; [pose proof (pow_lt _ 2 Least); nra |]. intros P Standard m estimate Hm%INR_ge_1.
  (* With x = m^(1/(2 gamma + D)), the rate is x^(-2 gamma), and m times the rate is x^D. *)
  set (x := power (INR m) (/ (2 * gamma + INR (d * n)))).
  assert (Hx : 1 <= x) by (apply power_ge_1; [easy | left; apply Rinv_0_lt_compat; lra]).
  pose proof (power_pos x gamma ltac:(lra)) as Hy.
  assert (Rate : Rpower (INR m) (- rho) = (/ power x gamma) ^ 2).
  { rewrite pow_inv, <- (power_INR _ 2), Rpower_Ropp, <- power_Rpower by lra. unfold x.
    rewrite !power_power by (try apply power_pos; lra). do 2 f_equal. unfold rho. simpl (INR 2).
    field. lra. }
  assert (Cells : Rpower (INR m) (1 - rho) = x ^ (d * n)).
  { rewrite <- power_INR, <- power_Rpower by lra. unfold x. rewrite power_power by lra.
    f_equal. unfold rho. field. lra. }
  (* Take 15 x <= K <= 16 x cells on each axis. *)
  set (K := above (15 * x)). pose proof (above_spec (15 * x) ltac:(lra)) as Between.
  fold K in Between.
  assert (HK : (1 <= K)%nat) by (unfold K, above; lia).
  pose proof (power_ge_1 (INR K) gamma ltac:(lra) ltac:(lra)) as Hk.
  assert (Fine : power x gamma <= power (INR K) gamma <= power 16 gamma * power x gamma)
    by (rewrite <- power_mult by lra; split; apply power_le_base; lra).
  set (a := top / C / power (INR K) gamma).
  assert (Ha : 0 < a) by (repeat apply Rdiv_lt_0_compat; lra).
  assert (Height : a * C * power (INR K) gamma = top) by (unfold a; field; lra).
  assert (HA : 0 < a * C) by now apply Rmult_lt_0_compat.
  destruct (some_landscape_is_missed d n s K b a sigma P HK Hb Ha Hsigma Bound Standard m estimate
              ((top / C / power 16 gamma) ^ 2 * energy s ^ (d * n) / 20 * Rpower (INR m) (- rho))
              (Rpower (INR m) (1 - rho))) as (theta & Signs & Missed); fold C.
  - clear - Height HA Hk Top. nra.
  - (* The bumps are high enough to cost the rate. *)
    assert (High : (top / C / power 16 gamma * / power x gamma) ^ 2 <= a ^ 2).
    { apply pow_incr. split; [left; now apply Rdiv_lt_0_compat |].
      unfold a, Rdiv. rewrite (Rmult_assoc (top * / C)), <- Rinv_mult.
      apply Rmult_le_compat_l; [left; apply Rdiv_lt_0_compat | apply Rinv_le_contravar]; lra. }
    rewrite Rate. apply (Rmult_le_compat_r (energy s ^ (d * n))) in High; lra.
  - (* They are too low, and too many, for m samples. *)
    assert (Low : INR m * (a * C / sigma) ^ 2 <= Rpower (INR m) (1 - rho)).
    { unfold Rminus. rewrite Rpower_plus, Rpower_1, Rate by lra.
      apply Rmult_le_compat_l, pow_incr; [lra |]. split; [left; now apply Rdiv_lt_0_compat |].
      apply (Rmult_le_reg_r (sigma * power x gamma)); [now apply Rmult_lt_0_compat |].
      field_simplify; [| lra | lra]. clear - Height HA Fine Top. nra. }
    assert (Many : 15 * x ^ (d * n) <= INR K ^ (d * n)).
    { apply Rle_trans with ((15 * x) ^ (d * n)); [| apply pow_incr; lra]. rewrite Rpow_mult_distr.
      apply Rmult_le_compat_r; [apply pow_le; lra |].
      rewrite <- (pow_1 15) at 1. apply Rle_pow; [lra | easy]. }
    lra.
  - exists (signed_bumps d n s K a theta). split; [| exact Missed].
    apply (landscape_holder s K HK b); auto using signs_unit. rewrite positions_count. fold C.
    unfold gamma in Height. rewrite power_plus, power_INR in Height by lra. lra.
Qed.

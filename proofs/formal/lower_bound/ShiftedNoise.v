(** A small target changes the chance of an event but little.

    If the target is within A of 0, and an event has the chance p under it and p0 under the
    target 0, then p^2 <= exp(m A^2 / sigma^2) p0. That is Cauchy-Schwarz against the likelihood
    ratio. All chances are lower ones, so the event need not be measurable. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Measure RealFacts Expectations OuterMean Gaussian.
Import ListNotations.
Open Scope R_scope.

(** * Moving the window of integration *)

Lemma Phi_difference a b : RInt bell a b = Phi b - Phi a :> R.
Proof.
  unfold Phi. rewrite <- (RInt_Chasles bell 0 a b) by apply bell_integrable.
  unfold plus; simpl. lra.
Qed.

(** Far out, an interval of a fixed length has almost no mass. *)
Lemma far_mass c e : 0 < e ->
  exists r0, forall x, r0 <= Rabs x -> Rabs (Phi (x + c) - Phi x) <= e.
Proof.
  intros He. pose proof (Rabs_pos c) as Hc. set (q := Rabs c / e).
  assert (Hq : e * q = Rabs c) by (unfold q; field; lra).
  assert (Positive : 0 <= q) by nra.
  exists (Rabs c + q + 2). intros x Far.
  destruct (MVT_abs Phi bell x (x + c)) as (z & -> & Hz);
    [intros; apply is_derive_Reals, Phi_derive |].
  replace (x + c - x) with c by ring. rewrite (Rabs_pos_eq (bell z)) by (left; apply exp_pos).
  assert (Hfar : q + 2 <= Rabs z) by (clear Hq; clearbody q; real_cases; lra).
  assert (q <= exp (z ^ 2 / 2)).
  { pose proof (exp_ineq1_le (z ^ 2 / 2)) as Exp. rewrite <- (pow2_abs z) in Exp at 1.
    clear - Exp Hfar Positive. nra. }
  assert (bell z * exp (z ^ 2 / 2) = 1)
    by (rewrite <- (exp_opp_mul (z ^ 2 / 2)); unfold bell; do 2 f_equal; field).
  assert (0 < bell z) by apply exp_pos. assert (bell z * q <= 1) by nra. rewrite <- Hq. nra.
Qed.

(** So a function that is bounded below has the same mean on shifted windows. *)
Lemma shifted_window g floor v b e : everywhere_continuous g -> (forall x, floor <= g x) ->
  mean_at_most bell g v -> 0 < e ->
  exists r0, forall r, r0 <= r ->
    RInt (fun z => g z * bell z) (- r - b) (r - b) <= (v + e) * mass r.
Proof.
  intros Continuous Floor [r0 Mean] He. pose proof (mass_positive 1 Rlt_0_1) as Mass.
  pose proof (Rabs_pos (v - floor)) as Hv. pose proof (Rabs_pos floor) as Hf.
  set (tiny := e * mass 1 / (2 * (Rabs (v - floor) + Rabs floor + 1))).
  assert (Tiny : 0 < tiny) by (apply Rdiv_lt_0_compat; nra).
  destruct (far_mass (Rabs b) tiny Tiny) as [r1 Right],
    (far_mass (- Rabs b) tiny Tiny) as [r2 Left], (far_mass (- b) tiny Tiny) as [r3 Both].
  exists (1 + Rabs r0 + Rabs r1 + Rabs r2 + Rabs r3). intros r Hr.
  assert (1 <= r /\ r0 <= r + Rabs b /\ r1 <= r /\ r2 <= r /\ r3 <= r) as (R1 & R0 & R2 & R3 & R4)
    by (clear - Hr; real_cases; lra).
  specialize (Mean _ R0). set (R := r + Rabs b) in *. fold (mass R) in Mean.
  assert (Size : Rabs r = r /\ Rabs (- r) = r) by (clear - R1; real_cases; lra).
  (* g - floor is not negative, so its integral grows with the window. *)
  assert (Split : forall x y, RInt (fun z => (g z - floor) * bell z) x y
                              = RInt (fun z => g z * bell z) x y
                                - floor * RInt bell x y :> Rdefinitions.R).
  { intros x y. apply is_RInt_unique.
    eapply is_RInt_ext; [| apply (is_RInt_minus (V := R_NormedModule))].
    2: apply (RInt_correct (fun z => g z * bell z)), ex_RInt_continuous; intros z _;
         apply mult_continuous; auto using bell_continuous.
    2: apply (is_RInt_scal bell x y floor), (RInt_correct bell), bell_integrable.
    intros. unfold minus, plus, opp, scal; simpl; unfold mult; simpl. ring. }
  assert (Grows : RInt (fun z => (g z - floor) * bell z) (- r - b) (r - b)
                  <= RInt (fun z => (g z - floor) * bell z) (- R) R).
  { apply RInt_window; try (clear - R1; unfold R; real_cases; lra).
    - apply mult_continuous; [apply add_continuous |]; auto using bell_continuous with continuity.
    - intros z. specialize (Floor z). apply Rmult_le_pos; [lra | left; apply exp_pos]. }
  rewrite !Split in Grows. fold (mass R) in Grows.
  (* The three windows have nearly the same mass. *)
  assert (Wider : Rabs ((v - floor) * (mass R - mass r)) <= Rabs (v - floor) * (2 * tiny)).
  { apply Rabs_mult_le; [lra |]. unfold mass, R. rewrite !Phi_difference, Ropp_plus_distr.
    specialize (Right r ltac:(lra)). specialize (Left (- r) ltac:(lra)).
    apply Rabs_le_iff in Right, Left. apply Rabs_le. lra. }
  assert (Moved : Rabs (floor * (RInt bell (- r - b) (r - b) - mass r)) <= Rabs floor * (2 * tiny)).
  { apply Rabs_mult_le; [lra |]. unfold mass. rewrite !Phi_difference.
    pose proof (Both r ltac:(lra)) as Top. specialize (Both (- r) ltac:(lra)).
    apply Rabs_le_iff in Top, Both. apply Rabs_le. unfold Rminus in *. lra. }
  assert (Least : e * mass 1 <= e * mass r).
  { apply Rmult_le_compat_l; [lra |].
    apply RInt_window; auto using bell_continuous; try lra. left. apply exp_pos. }
  assert (2 * (Rabs (v - floor) + Rabs floor + 1) * tiny = e * mass 1) by (unfold tiny; field; lra).
  apply Rabs_le_iff in Wider, Moved. lra.
Qed.

(** * One normal draw *)

(** The likelihood ratio of the normal law at b to that at 0. *)
Definition ratio (b y : R) : R := exp (b * y + - b ^ 2 / 2).

Lemma shift_continuous g b : everywhere_continuous g -> everywhere_continuous (fun y => g (y - b)).
Proof.
  intros Continuous y. apply (continuous_comp (fun y => y - b) g); [| apply Continuous].
  apply (ex_derive_continuous (fun y => y - b)). auto_derive; auto.
Qed.

Lemma ratio_mean g floor v b e : everywhere_continuous g -> (forall x, floor <= g x) ->
  mean_at_most bell g v -> 0 < e -> mean_at_most bell (fun y => ratio b y * g (y - b)) (v + e).
Proof.
  intros Continuous Floor Mean He.
  destruct (shifted_window g floor v b e Continuous Floor Mean He) as [r0 Window].
  exists r0. intros r Hr. eapply Rle_trans; [right | now apply Window].
  replace (- r - b) with (1 * - r + - b) by ring. replace (r - b) with (1 * r + - b) by ring.
  rewrite <- (RInt_comp_lin (fun z => g z * bell z)).
  - apply RInt_ext. intros y _. change (scal 1 ?a) with (1 * a).
    replace (1 * y + - b) with (y - b) by ring.
    replace (bell (y - b)) with (ratio b y * bell y); [simpl; ring |].
    unfold ratio, bell. rewrite <- exp_plus. f_equal. field.
  - apply (ex_RInt_continuous (V := R_CompleteNormedModule)). intros z _.
    apply mult_continuous; auto using bell_continuous.
Qed.

Lemma ratio_square_mean b t :
  mean_at_most bell (fun y => (t * ratio b y) * (t * ratio b y)) (t ^ 2 * exp (b ^ 2)).
Proof.
  exists 1. intros r Hr. fold (mass r). fold (area (fun y => t * ratio b y * (t * ratio b y)) r).
  replace (fun y => t * ratio b y * (t * ratio b y))
    with (fun y => t ^ 2 * exp (- b ^ 2) * exp (2 * b * y)).
  - rewrite area_scale by auto with continuity.
    replace (exp (b ^ 2)) with (exp (- b ^ 2) * exp ((2 * b) ^ 2 / 2))
      by (rewrite <- exp_plus; f_equal; field).
    rewrite !Rmult_assoc. apply Rmult_le_compat_l; [nra |].
    apply Rmult_le_compat_l; [left; apply exp_pos | apply area_exp; lra].
  - extensionality y. transitivity (t ^ 2 * (ratio b y * ratio b y)); [| ring].
    unfold ratio. rewrite Rmult_assoc, <- !exp_plus. do 2 f_equal. field.
Qed.

(** The ratio L is unbounded, so we go back to the definition of the outer mean. If g passes -u,
    then 2 t L g + (t L)^2 passes -u^2, after the shift. *)
Lemma normal_shift_linear u v b t : Law.bounded u -> Law.bounded v -> 0 < t ->
  (forall z, u z ^ 2 <= v (z + b)) ->
  2 * t * lower normal u <= lower normal v + t ^ 2 * exp (b ^ 2).
Proof.
  intros Bu%bounded_opp Bv%bounded_opp Ht Square. unfold lower. cbn [upper normal daniell].
  enough ((outer_mean bell (fun y => - v y) - t ^ 2 * exp (b ^ 2)) / (2 * t)
          <= outer_mean bell (fun z => - u z)) as K by (apply Rle_div_l in K; lra).
  apply (outer_infimum bell_density _ Bu).
  intros a (g & floor & Continuous & Rising & Passes & Mean).
  apply le_epsilon. intros e He. apply Rle_div_l; [lra |].
  enough (outer_mean bell (fun y => - v y) <= 2 * t * (a + e) + t ^ 2 * exp (b ^ 2)) by lra.
  apply (outer_infimum bell_density _ Bv).
  exists (fun k y => 2 * t * (ratio b y * g k (y - b)) + (t * ratio b y) * (t * ratio b y)),
    (- floor ^ 2).
  assert (Positive : forall y, 0 < t * ratio b y)
    by (intros; apply Rmult_lt_0_compat, exp_pos; lra).
  assert (everywhere_continuous (ratio b)) by apply exp_continuous.
  pose proof (fun k => shift_continuous (g k) b (Continuous k)) as Shifted.
  split; [| split; [| split]].
  - intros k. apply add_continuous; auto with continuity.
  - intros k y. specialize (Rising k (y - b)). specialize (Positive y).
    pose proof (pow2_ge_0 (t * ratio b y + floor)). split; nra.
  - intros y _. destruct (Passes (y - b) (exp_pos _)) as [k Hk]. exists k.
    specialize (Square (y - b)). replace (y - b + b) with y in Square by ring.
    specialize (Positive y). pose proof (pow2_ge_0 (t * ratio b y - u (y - b))). nra.
  - intros k. apply (mean_linear bell_density);
      auto using ratio_square_mean with continuity; [lra |].
    apply (ratio_mean (g k) floor); auto; [exact (Continuous k) | apply Rising].
Qed.

Lemma normal_shift u v b : Law.bounded u -> Law.bounded v ->
  (forall z, 0 <= u z /\ u z ^ 2 <= v (z + b)) ->
    lower normal u ^ 2 <= exp (b ^ 2) * lower normal v.
Proof.
  intros Bu Bv H. pose proof (exp_pos (b ^ 2)) as HC.
  destruct (lower_ge normal u 0 Bu (fun z => proj1 (H z))) as [Hu | <-].
  - pose proof (normal_shift_linear u v b (lower normal u / exp (b ^ 2)) Bu Bv
                  (Rdiv_lt_0_compat _ _ Hu HC) (fun z => proj2 (H z))) as K.
    rewrite Rmult_comm. apply Rle_div_l; [easy |].
    replace ((lower normal u / exp (b ^ 2)) ^ 2 * exp (b ^ 2))
      with (lower normal u ^ 2 / exp (b ^ 2)) in K by (field; lra). lra.
  - enough (0 <= lower normal v) by nra. apply lower_ge; [easy |]. intros y.
    specialize (H (y - b)). replace (y - b + b) with y in H by ring. nra.
Qed.

(** * All draws *)

(** Jensen's inequality, for the square. *)
Lemma lower_square {T} (E : expectation T) u v C : Law.bounded u -> Law.bounded v -> 0 < C ->
  (forall x, 0 <= u x /\ u x ^ 2 <= C * v x) -> lower E u ^ 2 <= C * lower E v.
Proof.
  intros Bu Bv HC H. pose proof (lower_ge E u 0 Bu (fun x => proj1 (H x))) as Hu.
  rewrite <- lower_scale by (auto; lra).
  enough (2 * lower E u * lower E u + - lower E u ^ 2 <= lower E (fun x => C * v x)) by lra.
  apply lower_le_affine; auto with bounded; [lra |].
  intros x. specialize (H x). pose proof (pow2_ge_0 (u x - lower E u)). lra.
Qed.

Section Samples.
  Context {X : Type} {sigma : R} (P : law X sigma).
  Hypothesis Hsigma : 0 < sigma.
  Hypothesis Normal : forall x h, Law.bounded h ->
    upper (noise P x) h = normal_mean (fun z => h (sigma * z)).

  Lemma noise_shift x u v a A C : Law.bounded u -> Law.bounded v -> Rabs a <= A -> 0 < C ->
    (forall e, 0 <= u e /\ u e ^ 2 <= C * v (a + e)) ->
    lower (noise P x) u ^ 2 <= exp ((A / sigma) ^ 2) * C * lower (noise P x) v.
  Proof.
    intros Bu Bv Ha HC H. rewrite Rmult_assoc, <- (lower_scale _ C) by (auto; lra).
    assert (Positive : 0 <= lower (noise P x) (fun y => C * v y)).
    { apply lower_ge; auto with bounded. intros y. specialize (H (y - a)).
      replace (a + (y - a)) with y in H by ring. nra. }
    apply Rle_trans with (exp ((a / sigma) ^ 2) * lower (noise P x) (fun y => C * v y)).
    - unfold lower. rewrite !Normal by auto with bounded.
      apply (normal_shift (fun z => u (sigma * z)) (fun z => C * v (sigma * z)));
        [| apply bounded_scale |]; try now apply bounded_comp.
      intros z. replace (sigma * (z + a / sigma)) with (a + sigma * z) by (field; lra). apply H.
    - apply Rmult_le_compat_r, exp_monotone; [easy |]. unfold Rdiv. rewrite !Rpow_mult_distr.
      apply Rmult_le_compat_r; [apply pow2_ge_0 | now apply pow_maj_Rabs].
  Qed.

  Lemma lower_first_draw f m h : lower (sampling P f (S m)) h =
    lower (design P) (fun x => lower (noise P x) (fun e =>
      lower (sampling P f m) (fun rest => h ((x, f x + e) :: rest)))).
  Proof.
    unfold lower. simpl. do 2 f_equal. extensionality x. rewrite Ropp_involutive.
    f_equal. extensionality e. now rewrite Ropp_involutive.
  Qed.

  Theorem samples_shift f A : (forall x, Rabs (f x) <= A) ->
    forall m (event : sample X -> Prop),
    lower (sampling P f m) (fun data => indicator (event data)) ^ 2
    <= exp (INR m * (A / sigma) ^ 2)
       * lower (sampling P (fun _ => 0) m) (fun data => indicator (event data)).
  Proof.
    intros Small. induction m as [| m IH]; intros event.
    { unfold lower. simpl. rewrite Rmult_0_l, exp_0. pose proof (indicator_range (event [])). nra. }
    rewrite !lower_first_draw, S_INR, Rmult_plus_distr_r, Rmult_1_l, Rplus_comm, exp_plus.
    (* Every mean here lies between 0 and 1. *)
    assert (Inner : forall g z,
      0 <= lower (sampling P g m) (fun rest => indicator (event (z :: rest))) <= 1)
      by (intros; apply lower_between; intros; apply indicator_range).
    apply lower_square; try (apply (bounded_between _ 0 1); intros; apply lower_between; auto).
    { apply Rmult_lt_0_compat; apply exp_pos. }
    intros x. split; [apply (lower_between _ _ 0 1); auto |].
    apply (noise_shift x _ _ (f x)); auto using exp_pos; try (apply (bounded_between _ 0 1); auto).
    intros e. split; [apply Inner |]. rewrite Rplus_0_l. apply IH.
  Qed.
End Samples.

(** The normal law on the line has Maurey's property (τ), [transport_on_line]:
    if w(x) <= exp(v(y) + (x - y)²/2) for all x and y, then E w <= exp(E v).

    On [-r, r], an increasing map T carries the bell onto the density that is proportional to w
    times the bell. Compare w at T(y) with v at y, integrate, and let r grow. *)

From Coq Require Import Reals Lra Psatz Classical.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law RealFacts Expectations OuterMean Gaussian.
Open Scope R_scope.

(** * Calculus *)

Lemma mean_value_between (G g : R -> R) : (forall x, is_derive G x (g x)) ->
  forall x y, exists z, Rmin x y <= z <= Rmax x y /\ G y - G x = g z * (y - x).
Proof.
  intros derive x y. apply MVT_gen; intros z _; [apply derive|].
  apply continuity_pt_filterlim, (ex_derive_continuous G). eexists. apply derive.
Qed.

(** A function whose slope is continuous and stays above c > 0 has a differentiable inverse. *)
Lemma inverse_function (G g : R -> R) c : 0 < c -> (forall x, c <= g x) ->
  everywhere_continuous g -> (forall x, is_derive G x (g x)) ->
  exists H, (forall p, G (H p) = p) /\ (forall x y, G x <= G y -> x <= y) /\
    forall p, is_derive H p (/ g (H p)).
Proof.
  intros Hc steep Hg derive. pose proof (mean_value_between G g derive) as mvt.
  assert (rises : forall x y, x <= y -> c * (y - x) <= G y - G x).
  { intros x y order. destruct (mvt x y) as (z & _ & ->). specialize (steep z). nra. }
  assert (onto : forall p, {x | G x = p}).
  { intros p. set (K := Rabs (p - G 0) / c).
    assert (E : c * K = Rabs (p - G 0)) by (unfold K; field; lra).
    assert (0 <= K) by (pose proof (Rabs_pos (p - G 0)); nra).
    destruct (IVT_gen G (- K) K p) as (x & _ & Hx); [| |now exists x].
    - intros z. apply continuity_pt_filterlim, (ex_derive_continuous G). eexists. apply derive.
    - generalize (rises (- K) 0 ltac:(lra)) (rises 0 K ltac:(lra)). real_cases; lra. }
  set (H p := proj1_sig (onto p)). assert (inverse : forall p, G (H p) = p).
  { intros p. apply (proj2_sig (onto p)). }
  exists H. split; [easy | split].
  - intros x y order. apply Rnot_lt_le. intros reversed. specialize (rises y x). nra.
  - (* A difference quotient of H is the reciprocal of a slope nearby. *)
    intros p. apply is_derive_Reals. intros e He.
    assert (near : continuous (fun x => / g x) (H p)).
    { apply continuous_Rinv_comp; [apply Hg | specialize (steep (H p)); lra]. }
    destruct (near _ (locally_ball _ (mkposreal e He))) as [[delta Hdelta] close].
    exists (mkposreal _ (Rmult_lt_0_compat _ _ Hc Hdelta)). intros h nonzero small. simpl in *.
    destruct (mvt (H p) (H (p + h))) as (z & between & E). rewrite !inverse in E.
    specialize (steep z). assert (moved : H (p + h) - H p = h / g z).
    { replace h with (g z * (H (p + h) - H p)) at 2 by lra. field. lra. }
    rewrite moved. replace (h / g z / h) with (/ g z) by (field; lra). apply close.
    assert (short : Rabs (H (p + h) - H p) < delta)
      by (clear - E steep small Hc Hdelta; split_Rabs; nra).
    change (Rabs (z - H p) < delta). clear - between short. real_cases; lra.
Qed.

Definition primitive (g : R -> R) (a x : R) : R := RInt g a x.

Lemma primitive_start g a : primitive g a a = 0.
Proof. exact (RInt_point a g). Qed.

Lemma primitive_derive g a x : everywhere_continuous g -> is_derive (primitive g a) x (g x).
Proof.
  intros Hg. apply (is_derive_RInt g _ a); [|apply Hg]. apply filter_forall. intros y.
  apply (RInt_correct g), ex_RInt_continuous. intros. apply Hg.
Qed.

Lemma max_continuous f c : everywhere_continuous f -> everywhere_continuous (fun x => Rmax (f x) c).
Proof.
  intros Hf x. apply (continuous_ext (fun x => / 2 * (f x + c + Rabs (f x + - c)))).
  - intros y. real_cases; lra.
  - revert x. apply mult_continuous, add_continuous; auto using const_continuous, add_continuous.
    intros x. apply continuous_Rabs_comp, add_continuous; auto using const_continuous.
Qed.

(** * The inequality on [-r, r] *)

Lemma transport_on_interval w v c r : 0 < c -> 0 < r -> (forall x, c <= w x) ->
  everywhere_continuous w -> everywhere_continuous v ->
  (forall x y, w x <= exp (v y + (x - y) ^ 2 / 2)) -> area w r / mass r <= exp (area v r / mass r).
Proof.
  intros Hc Hr floor Hw Hv cost. pose proof (mass_positive r Hr) as Hmass.
  set (Z := area w r / mass r). assert (HZ : 0 < Z).
  { apply Rdiv_lt_0_compat; [|easy]. apply Rlt_le_trans with (area (fun _ => c) r).
    - rewrite area_const. nra.
    - apply area_mono; auto using const_continuous. }
  (* Outside [-r, r] the density is kept from vanishing, so that its primitive G is onto. *)
  set (g x := w x * Rmax (bell x) (bell r)).
  assert (Hg : everywhere_continuous g)
    by now apply mult_continuous, max_continuous, bell_continuous.
  assert (inside : forall x, - r <= x <= r -> g x = w x * bell x).
  { intros x Hx. unfold g. rewrite Rmax_left; [easy | apply exp_monotone; nra]. }
  set (G := primitive g (- r)). set (P := primitive bell (- r)).
  set (V := primitive (fun y => v y * bell y) (- r)).
  destruct (inverse_function G g (c * bell r)) as (H & inverse & order & slope);
    [apply Rmult_lt_0_compat, exp_pos; easy | | easy | intros; now apply primitive_derive |].
  { intros x. apply Rmult_le_compat; [lra | left; apply exp_pos | easy | apply Rmax_r]. }
  assert (dP : forall y, is_derive P y (bell y))
    by (intros; apply primitive_derive, bell_continuous).
  assert (dV : forall y, is_derive V y (v y * bell y)).
  { intros. now apply (primitive_derive (fun y => v y * bell y)), mult_continuous,
      bell_continuous. }
  assert (starts : G (- r) = 0 /\ P (- r) = 0 /\ V (- r) = 0)
    by (repeat split; apply primitive_start).
  destruct starts as (G0 & P0 & V0). assert (Gr : G r = Z * P r).
  { transitivity (area w r); [|change (P r) with (mass r); unfold Z; field; lra].
    apply RInt_ext. rewrite Rmin_left, Rmax_right by lra. intros. apply inside. lra. }
  (* The map T fixes both ends. *)
  set (T y := H (Z * P y)). assert (ends : T (- r) = - r /\ T r = r).
  { split; apply Rle_antisym; apply order; unfold T; rewrite inverse, ?P0; lra. }
  assert (P_rises : forall x y, x <= y -> P x <= P y).
  { intros x y later. destruct (mean_value_between P bell dP x y) as (z & _ & E).
    assert (0 < bell z) by apply exp_pos. nra. }
  (* K' >= 0 is the inequality at one point, with ln T' <= T' - 1. *)
  set (K y := V y + (T y - y) * bell y - ln Z * P y).
  destruct (mean_value_between K
    (fun y => bell y * (v y + (Z * bell y / g (T y) - 1) - y * (T y - y) - ln Z)))
      with (x := - r) (y := r)
    as (y & between & E).
  { intros y. unfold K, T, bell at 1. clear - dP dV slope. clearbody P V Z g. auto_derive.
    - repeat split; eexists; auto.
    - rewrite (is_derive_unique (fun x : R => V x) _ _ (dV y)),
        !(is_derive_unique (fun x : R => P x) _ _ (dP y)),
        (is_derive_unique (fun x : R => H x) _ _ (slope _)).
      change (exp _) with (bell y). unfold Rdiv. generalize (/ g (H (Z * P y))). intros. field. }
  rewrite Rmin_left, Rmax_right in between by lra.
  assert (stays : - r <= T y <= r).
  { generalize (P_rises (- r) y (proj1 between)) (P_rises y r (proj2 between)).
    split; apply order; unfold T; rewrite inverse; nra. }
  assert (pointwise : ln Z <= v y + (Z * bell y / g (T y) - 1) - y * (T y - y)).
  { rewrite (inside _ stays). specialize (cost (T y) y). specialize (floor (T y)).
    apply ln_monotone in cost; [|lra]. rewrite ln_exp in cost.
    set (speed := Z * bell y / _).
    assert (Espeed : speed = exp (ln Z + - y ^ 2 / 2 + - (ln (w (T y)) + - T y ^ 2 / 2))).
    { rewrite !exp_plus, exp_Ropp, exp_plus, !exp_ln by lra. reflexivity. }
    rewrite Espeed.
    generalize (exp_ineq1_le (ln Z + - y ^ 2 / 2 + - (ln (w (T y)) + - T y ^ 2 / 2))).
    lra. }
  assert (total : 0 <= K r - K (- r)).
  { rewrite E. repeat apply Rmult_le_pos; [left; apply exp_pos | lra ..]. }
  unfold K in total. rewrite (proj1 ends), (proj2 ends), P0, V0 in total.
  rewrite <- (exp_ln Z HZ). apply exp_monotone, Rle_div_r; [easy|].
  change (ln Z * P r <= V r). lra.
Qed.

(** * The limit of long intervals *)

Lemma mass_bounded r : 0 < r -> mass r <= 2 * PI.
Proof.
  intros Hr. apply Rle_trans with (2 * atan r - 2 * atan (- r));
    [|generalize (atan_bound r) (atan_bound (- r)); lra].
  apply (is_RInt_le bell (fun z => 2 / (1 + z ^ 2)) (- r) r);
    [lra | apply (RInt_correct bell), bell_integrable | |].
  - apply (is_RInt_derive (fun z => 2 * atan z)); intros z _.
    + auto_derive; [easy | field; nra].
    + apply (ex_derive_continuous (fun z => 2 / (1 + z ^ 2))). auto_derive. nra.
  - intros z _. apply Rle_div_r; [nra|]. unfold bell.
    replace (- z ^ 2 / 2) with (- (z ^ 2 / 2)) by field.
    generalize (exp_ineq1_le (z ^ 2 / 2)) (exp_opp_mul (z ^ 2 / 2)) (exp_pos (- (z ^ 2 / 2))). nra.
Qed.

(** The areas under a nonnegative function rise with r, and they are bounded. *)
Lemma area_converges f B : everywhere_continuous f -> (forall x, 0 <= f x <= B) ->
  exists l : R, area f 1 <= l /\ is_lim (area f) p_infty l.
Proof.
  intros Hf range.
  destruct (completeness (fun a => exists r, 0 < r /\ a = area f r)) as (l & top & least).
  - exists (B * (2 * PI)). intros a (r & Hr & ->). apply Rle_trans with (area (fun _ => B) r).
    + apply area_mono; auto using const_continuous. apply range.
    + rewrite area_const. generalize (mass_bounded r Hr) (range 0). nra.
  - exists (area f 1), 1. lra.
  - exists l. split; [apply top; exists 1; lra|]. apply is_lim_spec. intros [e He]. simpl.
    assert (exists r, 0 < r /\ l - e < area f r) as (r & Hr & high).
    { apply NNPP. intros none. enough (l <= l - e) by lra. apply least. intros a (r & Hr & ->).
      apply Rnot_lt_le. eauto. }
    exists r. intros s later. assert (area f s <= l) by (apply top; exists s; lra).
    enough (area f r <= area f s) by (split_Rabs; lra).
    set (A := primitive (fun z => f z * bell z) 0).
    assert (derive : forall x, is_derive A x (f x * bell x)).
    { intros. now apply (primitive_derive (fun z => f z * bell z)), mult_continuous,
        bell_continuous. }
    assert (rises : forall x y, x <= y ->
      A x <= A y).
    { intros x y order. destruct (mean_value_between _ _ derive x y) as (z & _ & E).
      assert (0 <= f z * bell z) by (apply Rmult_le_pos; [apply range | left; apply exp_pos]).
      nra. }
    assert (split : forall t,
      area f t = A t - A (- t)).
    { intros t. apply is_RInt_unique, (is_RInt_derive A (fun z => f z * bell z)); intros z _.
      - apply derive.
      - now apply mult_continuous, bell_continuous. }
    rewrite !split. generalize (rises r s) (rises (- s) (- r)). lra.
Qed.

(** So every bounded continuous function has a Gaussian mean. *)
Theorem normal_mean_is_limit f : Law.bounded f -> everywhere_continuous f ->
  is_lim (fun r => area f r / mass r) p_infty (upper normal f) /\ lower normal f = upper normal f.
Proof.
  intros Bf Hf. enough (exists v : R, is_lim (fun r => area f r / mass r) p_infty v) as [v limit].
  { now destruct (normal_is_the_integral f v Bf Hf limit) as [-> ->]. }
  destruct Bf as [B HB].
  destruct (area_converges (fun x => f x + B) (2 * B)) as (l & _ & areas);
    [auto using add_continuous, const_continuous | intros x; specialize (HB x); split_Rabs; lra |].
  destruct (area_converges (fun _ => 1) 1) as (total & positive & masses);
    [apply const_continuous | intros; lra |].
  rewrite area_const in positive. pose proof (mass_positive 1 Rlt_0_1). exists (l / total - B).
  apply (is_lim_ext_loc (fun r => area (fun x => f x + B) r / area (fun _ => 1) r - B)).
  - exists 0. intros r Hr%mass_positive.
    rewrite area_add, !area_const by auto using const_continuous. field. lra.
  - apply is_lim_minus', is_lim_const. apply (is_lim_div _ _ _ l total); try easy. intros [= E].
    lra.
Qed.

Theorem transport_on_line w v c : 0 < c -> (forall x, c <= w x) ->
  Law.bounded w -> everywhere_continuous w -> Law.bounded v -> everywhere_continuous v ->
  (forall x y, w x <= exp (v y + (x - y) ^ 2 / 2)) -> upper normal w <= exp (upper normal v).
Proof.
  intros Hc floor Bw Hw Bv Hv cost.
  apply (is_lim_le_loc (fun r => area w r / mass r) (fun r => exp (area v r / mass r)) p_infty
                       (upper normal w) (exp (upper normal v))).
  - exists 0. intros r Hr. now apply (transport_on_interval w v c).
  - now apply normal_mean_is_limit.
  - apply is_lim_comp_continuous; [now apply normal_mean_is_limit | apply continuous_exp].
Qed.

(** A grid of K^D bumps on the cube, each with a sign of its own.

    Scaled to the height K^(-gamma), every such landscape is in the Hölder ball. And two of them
    are far apart in the mean square if many of their signs differ. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems Law Measure.
From Lemmaformer Require Import RealFacts Sums Expectations OuterMean Uniform Bump.
Import ListNotations.
Open Scope R_scope.

Lemma le_own_root h lambda : 0 <= h <= 1 -> lambda <= 1 -> h <= power h lambda.
Proof.
  intros [[Positive | <-] Hh] Hl; [| apply power_nonneg].
  rewrite power_Rpower by easy. rewrite <- (exp_ln h) at 1 by easy. apply exp_monotone.
  pose proof (ln_le_linear h Positive). nra.
Qed.

(** * Positions *)

Definition at_position (X : mat) (p : nat * nat) : R := X (fst p) (snd p).

Lemma position_eq_dec (p q : nat * nat) : {p = q} + {p <> q}.
Proof. decide equality; apply Nat.eq_dec. Qed.

Lemma set_entry_at X p x q :
  at_position (set_entry X p x) q = if position_eq_dec q p then x else at_position X q.
Proof.
  unfold at_position, set_entry. destruct p as [i j], q as [i' j']. cbn [fst snd].
  destruct position_eq_dec, (Nat.eqb_spec i' i), (Nat.eqb_spec j' j); simpl; congruence.
Qed.

Lemma positions_distinct d n : NoDup (positions d n).
Proof.
  unfold positions. induction (seq_NoDup d 0) as [| i l New _ IH]; [constructor |]. simpl.
  enough (forall r, NoDup r -> NoDup (map (fun j => (i, j)) r ++ list_prod l (seq 0 n)))
    by auto using seq_NoDup.
  induction 1 as [| j r New' _ IH']; [exact IH |]. simpl.
  constructor; [| exact IH']. intros [(j' & E & Hj)%in_map_iff | [Hi _]%in_prod_iff]%in_app_or.
  - apply New'. congruence.
  - now apply New.
Qed.

Lemma Sum_over_positions d n a :
  Sum_over (positions d n) a = Sum d (fun i => Sum n (fun j => a (i, j))).
Proof.
  unfold positions. rewrite <- Sum_over_seq. induction (seq 0 d) as [| i l IH]; [reflexivity |].
  simpl. now rewrite Sum_over_app, Sum_over_map, Sum_over_seq, IH.
Qed.

Lemma position_le_distance d n X Y p : In p (positions d n) ->
  Rabs (at_position X p - at_position Y p) <= distance d n X Y.
Proof.
  destruct p as [i j]. intros [Hi%in_seq Hj%in_seq]%in_prod_iff.
  rewrite <- sqrt_Rsqr_abs, Rsqr_pow2. apply sqrt_le_1_alt.
  eapply Rle_trans; [| apply (term_le_Sum d i); [lia | auto using Sum_nonneg, pow2_ge_0]].
  apply (term_le_Sum n j (fun j => (X i j - Y i j) ^ 2)); [lia | auto using pow2_ge_0].
Qed.

(** * The landscape *)

Section Landscape.
  Variables s K : nat.
  Hypothesis HK : (1 <= K)%nat.

  (** The coefficients of the j-th slice of the grid, when the axes [l] remain. *)
  Definition slice (l : list (nat * nat)) (theta : vec) (j : nat) : vec :=
    fun i => theta (j * K ^ length l + i)%nat.

  (** The sum over all cells of [theta] times a product of bumps, one for each axis in [l]. The
      bump on the axis p is differentiated [order p] times. *)
  Fixpoint landscape (l : list (nat * nat)) (order : nat * nat -> nat)
      (theta : vec) (X : mat) : R :=
    match l with
    | [] => theta O
    | p :: l' => Sum K (fun j => bump s (order p) (INR K * at_position X p - INR j)
                                 * landscape l' order (slice l' theta j) X)
    end.

  Definition one_more (order : nat * nat -> nat) (p q : nat * nat) : nat :=
    if position_eq_dec q p then S (order q) else order q.

  Lemma landscape_other_axis l order p X : ~ In p l -> forall theta,
    landscape l (one_more order p) theta X = landscape l order theta X.
  Proof.
    induction l as [| q l IH]; intros Other theta; [reflexivity |]. apply Sum_ext. intros j _.
    simpl in Other. rewrite IH by tauto. unfold one_more. destruct position_eq_dec; [tauto | easy].
  Qed.

  Lemma landscape_minus l order X : forall theta theta',
    landscape l order theta X - landscape l order theta' X
    = landscape l order (fun i => theta i - theta' i) X.
  Proof.
    induction l as [| p l IH]; intros theta theta'; [reflexivity |]. cbn [landscape].
    rewrite <- Sum_minus. apply Sum_ext. intros j _. now rewrite <- Rmult_minus_distr_l, IH.
  Qed.

  (** ** Its smoothness *)

  Section Smoothness.
    Variable b : R.
    Hypothesis Hb : 0 < b.
    Hypothesis Bound : forall k t, (k < S (s + 2))%nat -> Rabs (bump s k t) <= b.

    Let unit_sized (theta : vec) := forall i, Rabs (theta i) <= 1.
    Let C (l : list (nat * nat)) := (12 * b) ^ length l.

    Let C_positive l : 0 < C l.
    Proof. apply pow_lt. lra. Qed.

    Lemma landscape_size l order X : (forall p, order p <= s)%nat ->
      forall theta, unit_sized theta -> Rabs (landscape l order theta X) <= C l.
    Proof.
      intros Order. induction l as [| p l IH]; intros theta Unit; [apply Unit |].
      eapply Rle_trans; [apply (row_size s b Bound _ _ _ (C l)); [easy |] |].
      - intros j. apply IH. intros i. apply Unit.
      - change (C (p :: l)) with (12 * b * C l). pose proof (C_positive l). nra.
    Qed.

    (** On every axis in [l], X and Y are at most h cells apart. *)
    Let close l X Y h := forall p, In p l ->
      Rabs (INR K * at_position Y p - INR K * at_position X p) <= h.

    Lemma landscape_change l order X Y h :
      (forall p, order p <= s)%nat -> 0 <= h -> close l X Y h ->
      forall theta, unit_sized theta ->
      Rabs (landscape l order theta Y - landscape l order theta X) <= C l * h.
    Proof.
      intros Order Hh. induction l as [| p l IH]; intros Close theta Unit.
      { unfold C. simpl. apply Rabs_le. lra. }
      cbn [landscape]. set (t := INR K * at_position X p). set (t' := INR K * at_position Y p).
      set (F Z j := landscape l order (slice l theta j) Z).
      replace (_ - _) with
        (Sum K (fun j => (bump s (order p) (t' - INR j) - bump s (order p) (t - INR j)) * F Y j)
         + Sum K (fun j => bump s (order p) (t - INR j) * (F Y j - F X j)))
        by (rewrite <- Sum_plus, <- Sum_minus; apply Sum_ext; intros; unfold F; ring).
      eapply Rle_trans; [apply Rabs_plus_le |].
      - apply (row_change s b Bound _ _ _ (C l)); [easy | | apply Close; now left].
        intros j. apply landscape_size; [easy |]. intros i. apply Unit.
      - apply (row_size s b Bound _ _ _ (C l * h)); [easy |].
        intros j. apply IH; [intros q Hq; apply Close; now right | intros i; apply Unit].
      - change (C (p :: l)) with (12 * b * C l). pose proof (C_positive l).
        assert (0 <= b * C l * h) by (repeat apply Rmult_le_pos; lra). lra.
    Qed.

    (** The first-order term of the landscape at X. *)
    Let tangent l order theta X Y := Sum_over l (fun q =>
      landscape l (one_more order q) theta X * (INR K * at_position Y q - INR K * at_position X q)).

    (** The product rule. *)
    Lemma tangent_cons p l order theta X Y : ~ In p l ->
      let t := INR K * at_position X p in
      tangent (p :: l) order theta X Y =
      Sum K (fun j => bump s (S (order p)) (t - INR j) * (INR K * at_position Y p - t)
                        * landscape l order (slice l theta j) X
                      + bump s (order p) (t - INR j) * tangent l order (slice l theta j) X Y).
    Proof.
      intros New t. rewrite Sum_plus. unfold tangent. cbn [Sum_over landscape]. fold t. f_equal.
      - rewrite <- Sum_scale_right. apply Sum_ext. intros j _. rewrite landscape_other_axis by easy.
        unfold one_more. destruct position_eq_dec; [ring | easy].
      - generalize (landscape l) (slice l theta). intros F part.
        induction l as [| q l IH]; [symmetry; apply Sum_zero; intros; simpl; ring |].
        simpl in New. cbn [Sum_over]. rewrite IH, <- Sum_scale_right, <- Sum_plus by tauto.
        apply Sum_ext. intros j _. unfold one_more at 1.
        destruct position_eq_dec as [E | _]; [symmetry in E; tauto | ring].
    Qed.

    Lemma landscape_remainder l order X Y h : (forall p, order p <= s)%nat -> 0 <= h -> NoDup l ->
      close l X Y h -> forall theta, unit_sized theta ->
      Rabs (landscape l order theta Y - landscape l order theta X - tangent l order theta X Y)
      <= C l * h * h.
    Proof.
      intros Order Hh Distinct. induction Distinct as [| p l New _ IH]; intros Close theta Unit.
      { unfold C, tangent. simpl. apply Rabs_le. nra. }
      assert (Rest : close l X Y h) by (intros q Hq; apply Close; now right).
      assert (Units : forall j, unit_sized (slice l theta j)) by (intros j i; apply Unit).
      specialize (Close p (or_introl eq_refl)). rewrite tangent_cons by easy. cbn [landscape].
      set (t := INR K * at_position X p) in *. set (t' := INR K * at_position Y p) in *.
      set (F Z j := landscape l order (slice l theta j) Z). set (k := order p).
      (* The remainder of each factor, and the product of their changes. *)
      replace (_ - _) with
        (Sum K (fun j => (bump s k (t' - INR j) - bump s k (t - INR j)
                          - bump s (S k) (t - INR j) * (t' - t)) * F X j)
         + Sum K (fun j => bump s k (t - INR j)
                           * (F Y j - F X j - tangent l order (slice l theta j) X Y))
         + Sum K (fun j => (bump s k (t' - INR j) - bump s k (t - INR j)) * (F Y j - F X j)))
        by (rewrite <- !Sum_plus, <- !Sum_minus; apply Sum_ext; intros; unfold F; ring).
      eapply Rle_trans; [apply Rabs_plus_le; [apply Rabs_plus_le |] |].
      - apply (row_remainder s b Bound _ _ _ (C l)); [apply Order | | exact Close].
        intros j. now apply landscape_size.
      - apply (row_size s b Bound _ _ _ (C l * h * h)); [apply Order |]. intros j. now apply IH.
      - apply (row_change s b Bound _ _ _ (C l * h)); [apply Order | | exact Close].
        intros j. now apply landscape_change.
      - change (C (p :: l)) with (12 * b * C l). lra.
    Qed.

    Variables (d n : nat) (theta : vec).
    Hypothesis Unit : unit_sized theta.
    Let axes := positions d n.

    Lemma close_by_distance X Y :
      0 <= INR K * distance d n Y X /\ close axes X Y (INR K * distance d n Y X).
    Proof.
      split; [apply Rmult_le_pos; [apply pos_INR | apply sqrt_pos] |]. intros p Hp.
      rewrite <- Rmult_minus_distr_l.
      apply Rabs_mult_le; [rewrite Rabs_INR; lra | now apply position_le_distance].
    Qed.

    Lemma landscape_gradient order a : (forall p, order p <= s)%nat -> 0 < a ->
      has_gradient d n (fun X => a * landscape axes order theta X)
        (fun i j X => a * INR K * landscape axes (one_more order (i, j)) theta X).
    Proof.
      intros Order Ha X _ e He. pose proof (INR_ge_1 K HK). pose proof (C_positive axes).
      set (curve := a * C axes * INR K * INR K).
      assert (Curve : 0 < curve) by (repeat apply Rmult_lt_0_compat; lra).
      exists (e / curve). split; [now apply Rdiv_lt_0_compat |].
      intros Y _ Near%Rlt_div_r; [| easy].
      destruct (close_by_distance X Y) as [Hh Close].
      replace (_ - _) with (a * (landscape axes order theta Y - landscape axes order theta X
                                 - tangent axes order theta X Y)).
      - eapply Rle_trans; [apply (Rabs_mult_le _ _ a); [apply Rabs_le; lra |] |].
        + apply landscape_remainder; eauto. apply positions_distinct.
        + apply Rlt_le, (Rmult_le_compat_r (distance d n Y X)) in Near; [| apply sqrt_pos].
          unfold curve in Near. lra.
      - rewrite !Rmult_minus_distr_l. f_equal. unfold tangent.
        rewrite <- Sum_over_scale. unfold axes at 1. rewrite Sum_over_positions.
        apply Sum_ext. intros i _. apply Sum_ext. intros j _. unfold at_position. simpl. ring.
    Qed.

    (** Each derivative costs a factor K, and the last step K^lambda. *)
    Theorem landscape_holder lambda M : 0 < lambda <= 1 -> forall r order a,
      (forall p, order p + r <= s)%nat -> 0 < a ->
      2 * C axes * a * INR K ^ r * power (INR K) lambda <= M ->
      holder d n r lambda M (fun X => a * landscape axes order theta X).
    Proof.
      intros Hl. pose proof (INR_ge_1 K HK) as K1. pose proof (C_positive axes) as HC.
      assert (Size : forall r order a X, (forall p, order p <= s)%nat -> 0 < a ->
        2 * C axes * a * INR K ^ r * power (INR K) lambda <= M ->
        Rabs (a * landscape axes order theta X) <= M).
      { intros r order a X Order Ha Room. apply Rle_trans with (a * C axes).
        - apply Rabs_mult_le; [apply Rabs_le; lra | now apply landscape_size].
        - pose proof (pow_R1_Rle _ r K1). pose proof (power_ge_1 _ lambda K1 ltac:(lra)).
          assert (1 <= INR K ^ r * power (INR K) lambda) by nra. assert (0 < a * C axes) by nra.
          nra. }
      induction r as [| r IH]; intros order a Spare Ha Room;
        assert (Order : forall p, (order p <= s)%nat) by (intros p; specialize (Spare p); lia);
        (split; [eauto |]).
      - (* The change is at most 2 C min(1, h), and min(1, h) <= h^lambda. *)
        intros Y X _ _. destruct (close_by_distance X Y) as [Hh Close].
        pose proof (landscape_change axes order X Y _ Order Hh Close theta Unit) as Change.
        pose proof (landscape_size axes order X Order theta Unit) as Here.
        pose proof (landscape_size axes order Y Order theta Unit) as There.
        set (h := INR K * distance d n Y X) in *.
        assert (Root : Rabs (landscape axes order theta Y - landscape axes order theta X)
                       <= 2 * C axes * power h lambda).
        { destruct (Rle_dec 1 h) as [Far | Near].
          - pose proof (power_ge_1 h lambda Far ltac:(lra)).
            apply Rabs_le_iff in Here, There. apply Rabs_le. nra.
          - pose proof (le_own_root h lambda ltac:(lra) ltac:(lra)). nra. }
        assert (Split : power h lambda = power (INR K) lambda * power (distance d n Y X) lambda).
        { unfold h. destruct (sqrt_pos _ : 0 <= distance d n Y X) as [Positive | <-].
          - apply power_mult; lra.
          - rewrite Rmult_0_r. unfold power at 1 3. destruct Rlt_dec; lra. }
        rewrite <- Rmult_minus_distr_l.
        eapply Rle_trans; [apply (Rabs_mult_le _ _ a); [apply Rabs_le; lra | exact Root] |].
        apply (Rmult_le_compat_r _ _ _ (power_nonneg (distance d n Y X) lambda)) in Room.
        rewrite Split. simpl in Room. lra.
      - eexists. split; [now apply landscape_gradient |]. intros i j _ _.
        apply IH; [| nra | simpl in Room; lra].
        intros p. specialize (Spare p). unfold one_more. destruct position_eq_dec; lia.
    Qed.
  End Smoothness.

  (** ** Its mean square

      The bumps do not overlap, so their squares add up. We integrate one axis at a time. *)

  Lemma row_integral (c : nat -> R) k : (k <= K)%nat -> (forall j, 0 <= c j) ->
    let g x := Sum k (fun j => c j * bump s 0 (INR K * x - INR j) ^ 2) in
    everywhere_continuous g /\ Sum k c * (energy s / INR K) <= RInt g 0 1.
  Proof.
    intros Hk Hc. induction k as [| k IH]; cbn [Sum].
    { split; [apply const_continuous | rewrite RInt_unit_const; lra]. }
    destruct IH as [Continuous Before]; [lia |].
    pose proof (translate_continuous s (INR K) (INR k)) as Last.
    split; [auto with continuity |].
    pose proof (RInt_correct _ 0 1 (continuous_integrable _ 0 1 Continuous)) as I.
    pose proof (RInt_correct _ 0 1 (continuous_integrable _ 0 1 Last)) as I'.
    eapply Rle_trans;
      [| right; symmetry; apply
        (is_RInt_unique _ _ _ _ (is_RInt_plus _ _ _ _ _ _ I (is_RInt_scal _ _ _ (c k) _ I')))].
    rewrite Rmult_plus_distr_r. apply Rplus_le_compat; [exact Before |].
    apply Rmult_le_compat_l; [easy | now apply translate_energy].
  Qed.

  Theorem landscape_energy h l : Law.bounded h -> NoDup l -> forall theta w X, 0 <= w ->
    (forall Y, (forall q, ~ In q l -> at_position Y q = at_position X q) ->
       h Y <= - (w * landscape l (fun _ => O) theta Y ^ 2)) ->
    cube_mean l h X
    <= - (w * (energy s / INR K) ^ length l * Sum (K ^ length l) (fun i => theta i ^ 2)).
  Proof.
    intros Bh Distinct. induction Distinct as [| p l New _ IH]; intros theta w X Hw Below.
    { specialize (Below X (fun _ _ => eq_refl)). simpl in *. lra. }
    set (c j := w * (energy s / INR K) ^ length l
                * Sum (K ^ length l) (fun i => slice l theta j i ^ 2)).
    destruct (row_integral c K (le_n K)) as [Continuous Integral].
    { intros j. pose proof (energy_positive s). pose proof (INR_ge_1 K HK).
      repeat apply Rmult_le_pos; auto using Sum_nonneg, pow2_ge_0.
      apply pow_le, Rlt_le, Rdiv_lt_0_compat; lra. }
    apply (outer_le_mean unit_box_density _
             (fun x => - Sum K (fun j => c j * bump s 0 (INR K * x - INR j) ^ 2)));
      auto with bounded continuity.
    - (* With the first entry fixed at x, one slice of the grid is left. *)
      intros x. destruct (one_touches s K (INR K * x) HK) as (j & Hj & Others).
      rewrite (Sum_single K j) by (auto; intros; rewrite Others by easy; ring).
      eapply Rle_trans; [apply (IH (slice l theta j) (w * bump s 0 (INR K * x - INR j) ^ 2)) |].
      + apply Rmult_le_pos; auto using pow2_ge_0.
      + intros Y Agree. eapply Rle_trans; [apply Below |].
        * intros q Hq. simpl in Hq. rewrite Agree, set_entry_at by tauto.
          destruct position_eq_dec as [E | _]; [symmetry in E; tauto | easy].
        * cbn [landscape]. rewrite (Agree p New), set_entry_at. destruct position_eq_dec; [| easy].
          rewrite (Sum_single K j) by (auto; intros; rewrite Others by easy; ring). lra.
      + unfold c. lra.
    - apply unit_box_mean; auto with continuity.
      eapply Rle_trans; [right; apply (RInt_opp _ 0 1 (continuous_integrable _ 0 1 Continuous)) |].
      apply Ropp_le_contravar. eapply Rle_trans; [right | exact Integral].
      cbn [length Nat.pow]. rewrite Sum_groups. unfold c, slice. rewrite Sum_scale.
      rewrite <- (tech_pow_Rmult _ (length l)). ring.
  Qed.
End Landscape.

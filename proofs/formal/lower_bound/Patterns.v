(** No estimator can find a pattern of N signs that the samples hardly show.

    An estimate can be close to only a small share of the 2^N patterns. So under the target 0,
    some pattern is rarely hit. Under that pattern's own target, it is then rarely hit too. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Lemmaformer Require Import Model Law Measure Minimax RealFacts Sums Expectations ShiftedNoise.
Open Scope R_scope.

Definition signs (theta : vec) : Prop := forall i, theta i = 1 \/ theta i = -1.

(** Four times the number of the first N signs that differ. *)
Definition disagreement (N : nat) (theta theta' : vec) : R :=
  Sum N (fun i => (theta i - theta' i) ^ 2).

Definition set_sign (theta : vec) (k : nat) (v : R) : vec :=
  fun i => if (i =? k)%nat then v else theta i.

(** The mean of F over all choices of the first N signs. *)
Fixpoint over_signs (N : nat) (F : vec -> R) : R :=
  match N with
  | O => F (fun _ => 1)
  | S k => (over_signs k (fun theta => F (set_sign theta k 1))
            + over_signs k (fun theta => F (set_sign theta k (-1)))) / 2
  end.

Lemma set_sign_signs theta k v : signs theta -> v = 1 \/ v = -1 -> signs (set_sign theta k v).
Proof. intros H Hv i. unfold set_sign. now destruct (i =? k)%nat. Qed.

Lemma over_signs_between N a b : forall F,
  (forall theta, signs theta -> a <= F theta <= b) -> a <= over_signs N F <= b.
Proof.
  induction N as [| N IH]; intros F H; simpl; [apply H; now left |].
  assert (Each : forall v, v = 1 \/ v = -1 ->
                 a <= over_signs N (fun theta => F (set_sign theta N v)) <= b)
    by auto using set_sign_signs.
  pose proof (Each 1 ltac:(lra)). pose proof (Each (-1) ltac:(lra)). lra.
Qed.

(** Each sign agrees with [centre] half of the time, and (1 + e^(-4)) / 2 <= e^(-2/5). *)
Lemma over_signs_exp centre : signs centre -> forall N F a,
  (forall theta, signs theta -> F theta <= exp (a - disagreement N theta centre)) ->
  over_signs N F <= exp (a - 2 / 5 * INR N).
Proof.
  intros Centre. induction N as [| N IH]; intros F a H.
  { simpl. rewrite Rmult_0_r. apply H. now left. }
  set (b := a - 2 / 5 * INR N).
  assert (Each : forall v, v = 1 \/ v = -1 ->
    over_signs N (fun theta => F (set_sign theta N v)) <= exp b * exp (- (v - centre N) ^ 2)).
  { intros v Hv. rewrite <- exp_plus.
    replace (b + _) with (a - (v - centre N) ^ 2 - 2 / 5 * INR N) by (unfold b; ring).
    apply IH. intros theta Signs. eapply Rle_trans; [now apply H, set_sign_signs |].
    apply exp_monotone. unfold disagreement, set_sign. cbn [Sum]. rewrite Nat.eqb_refl.
    rewrite (Sum_ext N (fun i => ((if (i =? N)%nat then v else theta i) - centre i) ^ 2)
                       (fun i => (theta i - centre i) ^ 2)); [lra |].
    intros i Hi. destruct (Nat.eqb_spec i N); [lia | reflexivity]. }
  pose proof (Each 1 ltac:(lra)) as Plus. pose proof (Each (-1) ltac:(lra)) as Minus.
  replace (a - 2 / 5 * INR (S N)) with (b + - (2 / 5)) by (rewrite S_INR; unfold b; ring).
  rewrite exp_plus. cbn [over_signs].
  assert (Agree : forall x, x = 0 -> exp (- x) = 1) by (intros x ->; now rewrite Ropp_0, exp_0).
  assert (Differ : forall x, x = 4 -> exp (- x) <= 1 / 5).
  { intros x ->. pose proof (exp_opp_mul 4). pose proof (exp_ineq1_le 4). nra. }
  assert (Total : exp (- (1 - centre N) ^ 2) + exp (- (-1 - centre N) ^ 2) <= 2 * exp (- (2 / 5))).
  { pose proof (exp_ineq1_le (- (2 / 5))). destruct (Centre N) as [-> | ->].
    - rewrite (Agree ((1 - 1) ^ 2)) by ring. pose proof (Differ ((-1 - 1) ^ 2) ltac:(ring)). lra.
    - rewrite (Agree ((-1 - -1) ^ 2)) by ring.
      pose proof (Differ ((1 - -1) ^ 2) ltac:(ring)). lra. }
  apply (Rmult_le_compat_l (exp b)) in Total; [lra | left; apply exp_pos].
Qed.

(** Patterns that all agree on most signs are a small share of all. *)
Lemma few_patterns N (hit : vec -> Prop) :
  (forall theta theta', signs theta -> signs theta' -> hit theta -> hit theta' ->
     disagreement N theta theta' <= INR N / 5) ->
  over_signs N (fun theta => indicator (hit theta)) <= exp (- INR N / 5).
Proof.
  intros Close. destruct (classic (exists centre, signs centre /\ hit centre))
    as [(centre & Centre & Hit) | None].
  - replace (- INR N / 5) with (INR N / 5 - 2 / 5 * INR N) by field.
    apply (over_signs_exp centre Centre). intros theta Signs.
    destruct (classic (hit theta)) as [H | H].
    + rewrite (indicator_true _ H), <- exp_0. apply exp_monotone.
      specialize (Close theta centre Signs Centre H Hit). lra.
    + rewrite (indicator_false _ H). left. apply exp_pos.
  - apply (over_signs_between N 0). intros theta Signs. pose proof (exp_pos (- INR N / 5)).
    rewrite indicator_false by eauto. lra.
Qed.

(** Some pattern does no better than the mean, as the lower expectation is superadditive. *)
Lemma some_pattern {T} (E : expectation T) N : forall h : vec -> T -> R,
  (forall theta t, 0 <= h theta t <= 1) ->
  exists theta, signs theta /\
    lower E (h theta) <= lower E (fun t => over_signs N (fun theta => h theta t)).
Proof.
  induction N as [| N IH]; intros h Range.
  { exists (fun _ => 1). split; [now left | apply Rle_refl]. }
  set (half v t := over_signs N (fun theta => h (set_sign theta N v) t)).
  assert (Bounded : forall v, bounded (half v)).
  { intros v. apply (bounded_between _ 0 1). intros t. apply over_signs_between. auto. }
  assert (exists v, (v = 1 \/ v = -1) /\
            lower E (half v) <= lower E (fun t => over_signs (S N) (fun theta => h theta t)))
    as (v & Hv & Half).
  { assert (Both : lower E (half 1) + lower E (half (-1))
                   <= 2 * lower E (fun t => over_signs (S N) (fun theta => h theta t))).
    { assert (bounded (fun t => over_signs (S N) (fun theta => h theta t)))
        by (apply (bounded_between _ 0 1); intros t; apply over_signs_between; auto).
      rewrite <- lower_scale by (auto; lra). apply lower_ge_add; auto with bounded.
      intros t. unfold half. simpl. lra. }
    destruct (Rle_dec (lower E (half 1)) (lower E (half (-1))));
      [exists 1 | exists (-1)]; (split; [auto | lra]). }
  destruct (IH (fun theta => h (set_sign theta N v))) as (theta & Signs & Least); [auto |].
  exists (set_sign theta N v).
  split; [now apply set_sign_signs | exact (Rle_trans _ _ _ Least Half)].
Qed.

Section Family.
  Context {X : Type} {sigma : R} (P : law X sigma).

  (** An estimate that is near two targets shows that they are near each other. *)
  Lemma near_both f f' g : (forall x, Rabs (f x) <= 1 / 2) -> (forall x, Rabs (f' x) <= 1 / 2) ->
    lower (design P) (fun x => (f x - f' x) ^ 2) <= 2 * capped_risk P f g + 2 * capped_risk P f' g.
  Proof.
    intros Hf Hf'.
    assert (Capped : forall h : X -> R, bounded (fun x => Rmin 1 (h x ^ 2))).
    { intros h. apply (bounded_between _ 0 1). intros x. pose proof (pow2_ge_0 (h x)).
      real_cases; lra. }
    assert (Gap : forall x, 0 <= (f x - f' x) ^ 2 <= 1).
    { intros x. split; [apply pow2_ge_0 |]. rewrite <- (pow1 2). apply pow_maj_Rabs, Rabs_le.
      specialize (Hf x). specialize (Hf' x). apply Rabs_le_iff in Hf, Hf'. lra. }
    pose proof (bounded_between _ 0 1 Gap). eapply Rle_trans; [now apply lower_le_upper |].
    unfold capped_risk. rewrite <- !upper_scale by (auto; lra).
    apply upper_le_add; auto with bounded. intros x. specialize (Gap x).
    pose proof (pow2_ge_0 (g x - f x)). pose proof (pow2_ge_0 (g x - f' x)).
    pose proof (pow2_ge_0 (2 * g x - f x - f' x)). unfold Rmin. repeat destruct Rle_dec; lra.
  Qed.

  Hypothesis Hsigma : 0 < sigma.
  Hypothesis Normal : forall x h, bounded h ->
    upper (noise P x) h = normal_mean (fun z => h (sigma * z)).

  (** The targets are within A of 0, and each differing sign moves them apart by 4 kappa. *)
  Variables (N : nat) (f : vec -> X -> R) (A kappa : R).
  Hypotheses (HA : A <= 1 / 2) (Hkappa : 0 < kappa).
  Hypothesis Small : forall theta x, signs theta -> Rabs (f theta x) <= A.
  Hypothesis Apart : forall theta theta', signs theta -> signs theta' ->
    kappa * disagreement N theta theta' <= lower (design P) (fun x => (f theta x - f theta' x) ^ 2).

  Theorem some_pattern_is_missed m (estimate : sample X -> X -> R) delta u :
    delta <= kappa * INR N / 20 -> 2 * u + INR m * (A / sigma) ^ 2 <= INR N / 5 ->
    exists theta, signs theta /\
      probability P (f theta) m (fun data => delta <= capped_risk P (f theta) (estimate data))
      >= 1 - exp (- u).
  Proof.
    intros Hdelta Hu.
    set (hit theta data := ~ delta <= capped_risk P (f theta) (estimate data)).
    (* Under the target 0, some pattern is rarely hit. *)
    destruct (some_pattern (sampling P (fun _ => 0) m) N
      (fun theta data => indicator (hit theta data)))
      as (theta & Signs & Rare); [intros; apply indicator_range |].
    assert (Few : lower (sampling P (fun _ => 0) m)
      (fun data => over_signs N (fun theta => indicator (hit theta data))) <= exp (- INR N / 5)).
    { apply (lower_between _ _ 0). intros data.
      split; [apply (over_signs_between N 0 1); intros; apply indicator_range |].
      apply few_patterns. intros a b Ha Hb Hit_a%Rnot_le_lt Hit_b%Rnot_le_lt.
      pose proof (near_both (f a) (f b) (estimate data) (fun x => Rle_trans _ _ _ (Small a x Ha) HA)
                    (fun x => Rle_trans _ _ _ (Small b x Hb) HA)).
      specialize (Apart a b Ha Hb). apply (Rmult_le_reg_l kappa); lra. }
    (* So it is rarely hit under its own target. *)
    exists theta. split; [easy |].
    pose proof (samples_shift P Hsigma Normal (f theta) A (fun x => Small theta x Signs)
                  m (hit theta)) as Shift.
    set (p := lower (sampling P (f theta) m) _) in Shift.
    assert (Square : p ^ 2 <= exp (- u) * exp (- u)).
    { apply Rle_trans with (exp (INR m * (A / sigma) ^ 2) * exp (- INR N / 5)).
      - apply (Rle_trans _ _ _ Shift), Rmult_le_compat_l; [left; apply exp_pos | lra].
      - rewrite <- !exp_plus. apply exp_monotone. lra. }
    assert (p <= exp (- u)) by (clear - Square; pose proof (exp_pos (- u)); nra).
    (* To miss is not to hit. *)
    enough (upper (sampling P (f theta) m) (fun data => - indicator (hit theta data))
            <= 1 * upper (sampling P (f theta) m)
                 (fun data => indicator (delta <= capped_risk P (f theta) (estimate data))) + -1)
      as Miss by (unfold p, lower, probability in *; cbn [upper sampling] in *; lra).
    apply upper_le_affine; auto with bounded; [lra |]. intros data. unfold hit.
    destruct (Rle_dec delta (capped_risk P (f theta) (estimate data))).
    - rewrite indicator_false, indicator_true by tauto. lra.
    - rewrite indicator_true, indicator_false by tauto. lra.
  Qed.
End Family.

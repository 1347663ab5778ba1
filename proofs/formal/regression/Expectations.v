(** Consequences of the axioms of an upper expectation, up to Chernoff's bound. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Lemmaformer Require Import Law RealFacts.
Import ListNotations.
Open Scope R_scope.

(** Splits every absolute value, minimum and maximum into its two cases. *)
Ltac real_cases :=
  unfold Rabs, Rmin, Rmax in *;
  repeat match goal with
  | |- context [Rle_dec ?a ?b] => destruct (Rle_dec a b)
  | |- context [Rcase_abs ?a] => destruct (Rcase_abs a)
  | H : context [Rle_dec ?a ?b] |- _ => destruct (Rle_dec a b)
  | H : context [Rcase_abs ?a] |- _ => destruct (Rcase_abs a)
  end.

Lemma exp_opp_mul a : exp (- a) * exp a = 1.
Proof. rewrite <- exp_plus, Rplus_opp_l. apply exp_0. Qed.

Lemma exp_opp_small y : 0 <= y <= 1 -> exp (- y) <= 1 - y / 2.
Proof.
  intros Hy. pose proof (exp_ineq1_le y). pose proof (exp_opp_mul y). pose proof (exp_pos (- y)).
  assert (exp (- y) * (1 + y) <= 1) by nra. apply (Rmult_le_reg_r (1 + y)); nra.
Qed.

(** * Bounded functions *)

Lemma bounded_between {T} (f : T -> R) a b : (forall t, a <= f t <= b) -> bounded f.
Proof. intros H. exists (Rabs a + Rabs b). intros t. specialize (H t). real_cases; lra. Qed.

Lemma bounded_const {T} c : bounded (fun _ : T => c).
Proof. exists (Rabs c). intros; lra. Qed.

Lemma bounded_add {T} (f g : T -> R) : bounded f -> bounded g -> bounded (fun t => f t + g t).
Proof.
  intros [a Ha] [b Hb]. exists (a + b). intros t.
  specialize (Ha t). specialize (Hb t). real_cases; lra.
Qed.

Lemma bounded_scale {T} a (f : T -> R) : bounded f -> bounded (fun t => a * f t).
Proof.
  intros [b Hb]. exists (Rabs a * b). intros t. rewrite Rabs_mult.
  apply Rmult_le_compat_l; [apply Rabs_pos | apply Hb].
Qed.

Lemma bounded_opp {T} (f : T -> R) : bounded f -> bounded (fun t => - f t).
Proof. intros [b Hb]. exists b. intros t. now rewrite Rabs_Ropp. Qed.

Lemma bounded_comp {T U} (f : T -> R) (k : U -> T) : bounded f -> bounded (fun u => f (k u)).
Proof. intros [b Hb]. now exists b. Qed.

Lemma bounded_capped cap (g : R -> R) : bounded (fun e => Rmin cap (exp (g e))).
Proof.
  apply (bounded_between _ (Rmin cap 0) cap). intros e.
  pose proof (exp_pos (g e)). real_cases; lra.
Qed.

#[export] Hint Resolve bounded_const bounded_add bounded_scale bounded_opp bounded_capped : bounded.

(** * One draw *)

Section Upper.
  Context {T : Type} (E : expectation T).

  Lemma upper_le f c : bounded f -> (forall t, f t <= c) -> upper E f <= c.
  Proof. intros. rewrite <- (upper_const _ E c). apply upper_mono; auto with bounded. Qed.

  Lemma upper_ge f c : bounded f -> (forall t, c <= f t) -> c <= upper E f.
  Proof. intros. rewrite <- (upper_const _ E c) at 1. apply upper_mono; auto with bounded. Qed.

  Lemma upper_abs f M : (forall t, Rabs (f t) <= M) -> Rabs (upper E f) <= M.
  Proof.
    intros H. assert (bounded f) by now exists M.
    apply Rabs_le_iff; split; [apply upper_ge | apply upper_le]; auto;
      intros t; specialize (H t); apply Rabs_le_iff in H; lra.
  Qed.

  Lemma upper_le_add f g h : bounded f -> bounded g -> bounded h ->
    (forall t, f t <= g t + h t) -> upper E f <= upper E g + upper E h.
  Proof.
    intros. eapply Rle_trans; [| now apply upper_add]. apply upper_mono; auto with bounded.
  Qed.

  Lemma upper_le_affine f g a b : bounded f -> bounded g -> 0 <= a ->
    (forall t, f t <= a * g t + b) -> upper E f <= a * upper E g + b.
  Proof.
    intros. rewrite <- upper_scale, <- (upper_const _ E b) by auto.
    apply upper_le_add; auto with bounded.
  Qed.

  Lemma lower_le_upper f : bounded f -> lower E f <= upper E f.
  Proof.
    intros Bf. unfold lower. enough (0 <= upper E f + upper E (fun t => - f t)) by lra.
    rewrite <- (upper_const _ E 0). apply upper_le_add; auto with bounded. intros; lra.
  Qed.

  Lemma lower_const c : lower E (fun _ => c) = c.
  Proof. unfold lower. rewrite upper_const. ring. Qed.

  Lemma lower_le_affine f g a b : bounded f -> bounded g -> 0 <= a ->
    (forall t, a * f t + b <= g t) -> a * lower E f + b <= lower E g.
  Proof.
    intros Bf Bg Ha H. unfold lower.
    enough (upper E (fun t => - g t) <= a * upper E (fun t => - f t) + - b) by lra.
    apply upper_le_affine; auto with bounded. intros t. specialize (H t). lra.
  Qed.

  Lemma lower_mono f g : bounded f -> bounded g -> (forall t, f t <= g t) -> lower E f <= lower E g.
  Proof.
    intros Bf Bg H. enough (1 * lower E f + 0 <= lower E g) by lra.
    apply lower_le_affine; auto; [lra |]. intros t. specialize (H t). lra.
  Qed.

  Lemma lower_ge f c : bounded f -> (forall t, c <= f t) -> c <= lower E f.
  Proof. intros. rewrite <- (lower_const c) at 1. apply lower_mono; auto with bounded. Qed.

  Lemma lower_between f a b : (forall t, a <= f t <= b) -> a <= lower E f <= b.
  Proof.
    intros H. pose proof (bounded_between f a b H) as Bf. split; [apply lower_ge; auto; apply H |].
    eapply Rle_trans; [now apply lower_le_upper | apply upper_le; auto; apply H].
  Qed.

  Lemma lower_scale a f : 0 <= a -> bounded f -> lower E (fun t => a * f t) = a * lower E f.
  Proof.
    intros Ha Bf. unfold lower. rewrite Ropp_mult_distr_r_reverse, <- upper_scale; auto with bounded.
    do 2 f_equal. extensionality t. ring.
  Qed.

  (** The lower expectation is superadditive. *)
  Lemma lower_ge_add f g h : bounded f -> bounded g -> bounded h ->
    (forall t, f t + g t <= h t) -> lower E f + lower E g <= lower E h.
  Proof.
    intros Bf Bg Bh H. unfold lower.
    enough (upper E (fun t => - h t) <= upper E (fun t => - f t) + upper E (fun t => - g t)) by lra.
    apply upper_le_add; auto with bounded. intros t. specialize (H t). lra.
  Qed.
End Upper.

(** The law of [k t] when [t] has the law [E]. *)
Definition image_law {T U : Type} (k : T -> U) (E : expectation T) : expectation U.
Proof.
  refine {| upper f := upper E (fun t => f (k t)) |}; intros.
  - apply upper_const.
  - apply upper_mono; auto; now apply bounded_comp.
  - apply (upper_add _ E (fun t => f (k t)) (fun t => g (k t))); now apply bounded_comp.
  - apply (upper_scale _ E a (fun t => f (k t))); auto; now apply bounded_comp.
Defined.

Lemma bounded_upper {T U} (E : T -> expectation U) (h : T -> U -> R) M :
  (forall t u, Rabs (h t u) <= M) -> bounded (fun t => upper (E t) (h t)).
Proof. intros H. exists M. intros t. apply upper_abs, H. Qed.

(** * Indicators *)

Lemma indicator_true (A : Prop) : A -> indicator A = 1.
Proof. unfold indicator. destruct ClassicalDedekindReals.sig_not_dec; tauto. Qed.

Lemma indicator_false (A : Prop) : ~ A -> indicator A = 0.
Proof. unfold indicator. destruct ClassicalDedekindReals.sig_not_dec; tauto. Qed.

Lemma indicator_range A : 0 <= indicator A <= 1.
Proof. unfold indicator. destruct ClassicalDedekindReals.sig_not_dec; lra. Qed.

Lemma bounded_indicator {T} (A : T -> Prop) : bounded (fun t => indicator (A t)).
Proof. apply (bounded_between _ 0 1). intros; apply indicator_range. Qed.

#[export] Hint Resolve bounded_indicator : bounded.

(** * Independent draws *)

Section Samples.
  Context {X : Type} {sigma : R} (P : law X sigma) (f0 : X -> R).

  Lemma samples_abs m : forall h M,
    (forall l, Rabs (h l) <= M) -> Rabs (over_samples P f0 m h) <= M.
  Proof.
    induction m; simpl; intros; auto.
    apply upper_abs; intros x. apply upper_abs; intros e. now apply IHm.
  Qed.

  Lemma bounded_inner m (h : sample X -> R) x : bounded h ->
    bounded (fun e => over_samples P f0 m (fun l => h ((x, f0 x + e) :: l))).
  Proof. intros [M H]. exists M. intros e. now apply samples_abs. Qed.

  Lemma bounded_outer m (h : sample X -> R) : bounded h ->
    bounded (fun x => upper (noise P x)
      (fun e => over_samples P f0 m (fun l => h ((x, f0 x + e) :: l)))).
  Proof. intros [M H]. exists M. intros x. apply upper_abs; intros e. now apply samples_abs. Qed.

  Lemma samples_const m c : over_samples P f0 m (fun _ => c) = c.
  Proof.
    induction m; simpl; auto. rewrite IHm.
    transitivity (upper (design P) (fun _ => c)); [| apply upper_const].
    f_equal. extensionality x. apply upper_const.
  Qed.

  Lemma samples_le_add m : forall f g h, bounded f -> bounded g -> bounded h ->
    (forall l, length l = m -> f l <= g l + h l) ->
    over_samples P f0 m f <= over_samples P f0 m g + over_samples P f0 m h.
  Proof.
    induction m; simpl; intros f g h Bf Bg Bh H; auto.
    apply upper_le_add; try now apply bounded_outer. intros x.
    apply upper_le_add; try now apply bounded_inner. intros e.
    apply IHm; try now apply (bounded_comp _ (cons _)).
    intros l Hl. apply H. simpl. now rewrite Hl.
  Qed.

  Lemma samples_scale m a : 0 <= a -> forall h, bounded h ->
    over_samples P f0 m (fun l => a * h l) = a * over_samples P f0 m h.
  Proof.
    intros Ha. induction m as [| m IH]; simpl; intros h Bh; [reflexivity |].
    rewrite <- upper_scale by auto using bounded_outer. f_equal. extensionality x.
    rewrite <- upper_scale by auto using bounded_inner. f_equal. extensionality e.
    now apply IH, (bounded_comp h (cons _)).
  Qed.

  (** The law of the whole sample. *)
  Definition sampling (m : nat) : expectation (sample X).
  Proof.
    refine {| upper := over_samples P f0 m; upper_const := samples_const m |}.
    - intros f g Bf Bg H. rewrite <- (Rplus_0_r (over_samples P f0 m g)), <- (samples_const m 0).
      apply samples_le_add; auto with bounded. intros l _. specialize (H l). lra.
    - intros f g Bf Bg. apply samples_le_add; auto using Rle_refl with bounded.
    - intros a f Ha. now apply samples_scale.
  Defined.

  (** The union bound. *)
  Lemma probability_or m (A B C : sample X -> Prop) :
    (forall l, length l = m -> A l -> B l \/ C l) ->
    probability P f0 m A <= probability P f0 m B + probability P f0 m C.
  Proof.
    intros H. apply samples_le_add; auto with bounded. intros l Hl.
    pose proof (indicator_range (B l)). pose proof (indicator_range (C l)).
    destruct (classic (A l)) as [a | a]; [| rewrite (indicator_false _ a); lra].
    rewrite (indicator_true _ a).
    destruct (H l Hl a) as [b | b]; rewrite (indicator_true _ b); lra.
  Qed.

  Lemma probability_never m (A : sample X -> Prop) :
    (forall l, ~ A l) -> probability P f0 m A = 0.
  Proof.
    intros H. rewrite <- (samples_const m 0). unfold probability. f_equal.
    extensionality l. now apply indicator_false.
  Qed.

  Lemma probability_mono m (A B : sample X -> Prop) :
    (forall l, length l = m -> A l -> B l) -> probability P f0 m A <= probability P f0 m B.
  Proof.
    intros H. pose proof (probability_or m A B (fun _ => False)) as K.
    rewrite (probability_never m (fun _ => False)), Rplus_0_r in K; auto.
  Qed.

  (** * Chernoff's bound *)

  (** E exp W <= 1 for one observation, said with bounded test functions. *)
  Definition unit_moment (W : X * R -> R) : Prop :=
    forall (h : X -> R -> R) M a, (forall x e, Rabs (h x e) <= M) ->
      (forall x e, h x e <= exp (a + W (x, f0 x + e))) ->
      upper (design P) (fun x => upper (noise P x) (h x)) <= exp a.

  (** The draws are independent, so the same holds for a sum over them. *)
  Lemma samples_moment W : unit_moment W -> forall m h a, bounded h ->
    (forall l, h l <= exp (a + total W l)) -> over_samples P f0 m h <= exp a.
  Proof.
    intros HW. induction m; simpl; intros h a Bh H.
    - specialize (H []). simpl in H. now rewrite Rplus_0_r in H.
    - destruct Bh as [M HM].
      apply (HW (fun x e => over_samples P f0 m (fun l => h ((x, f0 x + e) :: l))) M).
      + intros. now apply samples_abs.
      + intros x e. apply IHm; [now exists M |]. intros l. rewrite Rplus_assoc. apply H.
  Qed.

  (** Markov's inequality, for the exponential of that sum. *)
  Lemma chernoff W m t : unit_moment W ->
    probability P f0 m (fun l => t <= total W l) <= exp (- t).
  Proof.
    intros HW. apply (samples_moment W HW); auto with bounded. intros l.
    destruct (Rle_dec t (total W l)).
    - rewrite indicator_true, <- exp_0 by lra. apply exp_monotone. lra.
    - rewrite indicator_false by lra. left. apply exp_pos.
  Qed.

  (** The chance that one of several such sums is large. *)
  Lemma chernoff_union Ws m t : (forall W, In W Ws -> unit_moment W) ->
    probability P f0 m (fun l => exists W, In W Ws /\ t <= total W l)
    <= INR (length Ws) * exp (- t).
  Proof.
    induction Ws as [| W Ws IH]; intros H.
    - rewrite probability_never; [simpl; lra |]. intros l (W & [] & _).
    - eapply Rle_trans.
      + apply (probability_or m _ (fun l => t <= total W l)
                 (fun l => exists W, In W Ws /\ t <= total W l)).
        intros l _ (V & [<- | HV] & K); eauto.
      + pose proof (chernoff W m t (H W (or_introl eq_refl))).
        specialize (IH (fun V HV => H V (or_intror HV))).
        change (length (W :: Ws)) with (S (length Ws)). rewrite S_INR. lra.
  Qed.

  (** The noise is sub-Gaussian, said with bounded test functions. *)
  Lemma noise_moment x h a t : bounded h -> (forall e, h e <= exp (a + t * e)) ->
    upper (noise P x) h <= exp (a + sigma ^ 2 * t ^ 2 / 2).
  Proof.
    intros Bh H. pose proof Bh as [M HM]. pose proof (exp_pos a).
    eapply Rle_trans.
    - apply (upper_le_affine _ h (fun e => Rmin (M * exp (- a)) (exp (t * e))) (exp a) 0);
        auto with bounded; try lra.
      intros e. specialize (H e). rewrite exp_plus in H. specialize (HM e). apply Rabs_le_iff in HM.
      unfold Rmin. destruct Rle_dec; [| lra].
      replace (exp a * (M * exp (- a))) with (M * (exp (- a) * exp a)) by ring.
      rewrite exp_opp_mul. lra.
    - rewrite exp_plus, Rplus_0_r. apply Rmult_le_compat_l; [lra |]. apply noise_sub_gaussian.
  Qed.
End Samples.

(** A smooth bump on [0,1], and bounds on a row of its translates.

    The bump is a constant times (t (1 - t))^(s+3), and 0 outside [0,1]. At most two translates
    by whole numbers touch any point, so a row of them obeys the bounds of a single one. *)

From Coq Require Import Reals Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law RealFacts Sums Expectations OuterMean.
Open Scope R_scope.

(** * Functions with k continuous derivatives *)

Fixpoint differentiable (k : nat) (g : R -> R) : Prop :=
  match k with
  | O => everywhere_continuous g
  | S k' => exists g', (forall x, is_derive g x (g' x)) /\ differentiable k' g'
  end.

Lemma differentiable_continuous k g : differentiable k g -> everywhere_continuous g.
Proof.
  destruct k; [easy |]. intros (g' & Slope & _) x.
  apply (ex_derive_continuous g). eexists. apply Slope.
Qed.

Lemma differentiable_less k : forall g, differentiable (S k) g -> differentiable k g.
Proof.
  induction k as [| k IH]; intros g H; [now apply (differentiable_continuous 1) |].
  destruct H as (g' & Slope & H). exists g'. auto.
Qed.

Lemma differentiable_add k : forall f g, differentiable k f -> differentiable k g ->
  differentiable k (fun x => f x + g x).
Proof.
  induction k as [| k IH]; [exact add_continuous |]. intros f g (f' & Df & Hf) (g' & Dg & Hg).
  exists (fun x => f' x + g' x). split; [| auto]. intros x. now apply (is_derive_plus f g).
Qed.

Lemma differentiable_mult k : forall f g, differentiable k f -> differentiable k g ->
  differentiable k (fun x => f x * g x).
Proof.
  induction k as [| k IH]; [exact mult_continuous |]. intros f g Hf Hg.
  pose proof (differentiable_less k f Hf). pose proof (differentiable_less k g Hg).
  destruct Hf as (f' & Df & Hf), Hg as (g' & Dg & Hg).
  exists (fun x => f' x * g x + f x * g' x). split; [| apply differentiable_add; auto].
  intros x. apply (is_derive_mult f g); auto. exact Rmult_comm.
Qed.

Lemma differentiable_flip k :
  forall g a, differentiable k g -> differentiable k (fun x => a * g (1 - x)).
Proof.
  induction k as [| k IH]; intros g a H.
  - apply mult_continuous; [apply const_continuous |]. intros x.
    apply (continuous_comp (fun x => 1 - x) g); [| apply H].
    apply (ex_derive_continuous (fun x => 1 - x)). auto_derive; auto.
  - destruct H as (g' & Slope & H). exists (fun x => - a * g' (1 - x)). split; [| auto].
    intros x. auto_derive; [eexists; apply Slope |].
    rewrite (is_derive_unique _ _ _ (Slope _)). unfold Rminus. ring.
Qed.

Lemma differentiable_Derive k g : differentiable (S k) g ->
  (forall x, is_derive g x (Derive g x)) /\ differentiable k (Derive g).
Proof.
  intros (g' & Slope & H). replace (Derive g) with g'; [easy |].
  extensionality x. symmetry. apply is_derive_unique, Slope.
Qed.

Lemma differentiable_Derive_n g k :
  forall r, differentiable (k + r) g -> differentiable r (Derive_n g k).
Proof.
  induction k as [| k IH]; intros r H; [exact H |].
  apply (differentiable_Derive r (Derive_n g k)), IH. now rewrite Nat.add_succ_r.
Qed.

(** * The bump *)

(** x^(k+1) / (k+1)! to the right of 0, and 0 to the left. *)
Fixpoint onset (k : nat) (x : R) : R :=
  match k with O => (x + Rabs x) * / 2 | S k' => RInt (onset k') 0 x end.

Lemma onset_differentiable k : differentiable k (onset k).
Proof.
  induction k as [| k IH].
  - apply mult_continuous; [apply add_continuous | apply const_continuous]; intros x;
      [apply continuous_id | apply continuous_Rabs].
  - exists (onset k). split; [| easy]. apply differentiable_continuous in IH. intros x.
    apply (is_derive_RInt (onset k) _ 0); [| apply IH].
    apply filter_forall. intros y. now apply (RInt_correct (onset k)), continuous_integrable.
Qed.

Lemma onset_left k : forall x, x <= 0 -> onset k x = 0.
Proof.
  induction k as [| k IH]; intros x Hx; simpl; [real_cases; lra |].
  rewrite (RInt_ext _ (fun _ => 0)), RInt_const; [apply Rmult_0_r |].
  intros y Hy. apply IH. real_cases; lra.
Qed.

Lemma onset_right k : forall x, 0 < x -> 0 < onset k x.
Proof.
  induction k as [| k IH]; intros x Hx; simpl; [real_cases; lra |].
  apply RInt_gt_0; [easy | intros; apply IH; lra |].
  intros y _. apply (differentiable_continuous k), onset_differentiable.
Qed.

(** The k-th derivative of the bump that serves for the smoothness s. *)
Definition bump (s k : nat) : R -> R :=
  Derive_n (fun t => onset (s + 2) t * (1 * onset (s + 2) (1 - t))) k.

Lemma bump_differentiable s k r : (k + r = s + 2)%nat -> differentiable r (bump s k).
Proof.
  intros E. apply differentiable_Derive_n. rewrite E.
  apply differentiable_mult; [| apply differentiable_flip]; apply onset_differentiable.
Qed.

Lemma bump_continuous s k : (k <= s + 2)%nat -> everywhere_continuous (bump s k).
Proof. intros Hk. apply (differentiable_continuous (s + 2 - k)), bump_differentiable. lia. Qed.

Lemma bump_slope s k x : (k <= s + 1)%nat -> derivable_pt_lim (bump s k) x (bump s (S k) x).
Proof.
  intros Hk. apply is_derive_Reals, (differentiable_Derive (s + 1 - k) (bump s k)).
  apply bump_differentiable. lia.
Qed.

Lemma bump_support s t : bump s 0 t <> 0 -> 0 < t < 1.
Proof.
  intros H. split; apply Rnot_le_lt; intros Ht; apply H; unfold bump; cbn [Derive_n];
    [rewrite (onset_left _ t) | rewrite (onset_left _ (1 - t))]; lra.
Qed.

Lemma bump_outside s k : forall t, t < 0 \/ 1 < t -> bump s k t = 0.
Proof.
  induction k as [| k IH]; intros t Ht; [apply NNPP; intros H%bump_support; lra |].
  change (Derive (bump s k) t = 0). rewrite <- (Derive_const 0 t). apply Derive_ext_loc.
  apply (filter_imp _ _ IH), (open_or _ _ (open_lt 0) (open_gt 1)), Ht.
Qed.

(** The integral of the bump's square. *)
Definition energy (s : nat) : R := RInt (fun t => bump s 0 t * bump s 0 t) 0 1.

Lemma energy_positive s : 0 < energy s.
Proof.
  apply RInt_gt_0; [lra | | intros t _; apply mult_continuous; apply bump_continuous; lia].
  intros t Ht. enough (0 < bump s 0 t) by nra.
  apply Rmult_lt_0_compat; rewrite ?Rmult_1_l; apply onset_right; lra.
Qed.

Lemma bump_bounded s r : (r <= S (s + 2))%nat ->
  exists b, 0 < b /\ forall k t, (k < r)%nat -> Rabs (bump s k t) <= b.
Proof.
  induction r as [| r IH]; intros Hr; [exists 1; split; [lra | lia] |].
  destruct IH as (b & Hb & Earlier); [lia |].
  destruct (continuity_ab_maj (fun t => Rabs (bump s r t)) 0 1) as (top & Top & _); [lra | |].
  { intros t _. apply continuity_pt_filterlim, (continuous_Rabs_comp (bump s r)), bump_continuous.
    lia. }
  pose proof (Rabs_pos (bump s r top)). exists (b + Rabs (bump s r top)). split; [lra |].
  intros k t Hk. destruct (Nat.eq_dec k r)
    as [-> | Less]; [| specialize (Earlier k t ltac:(lia)); lra].
  destruct (classic (0 <= t <= 1)) as [Inside%Top | Outside]; [lra |].
  rewrite bump_outside, Rabs_R0; lra.
Qed.

(** * A row of translates *)

Lemma two_touch K t : Sum K (fun j => indicator (0 <= t - INR j <= 1)) <= 2.
Proof.
  enough (Sum K (fun j => indicator (0 <= t - INR j <= 1)) <= Rmin 2 (Rmax 0 (INR K + 1 - t)))
    as H by exact (Rle_trans _ _ _ H (Rmin_l _ _)).
  induction K as [| K IH]; [simpl; real_cases; lra |]. cbn [Sum]. rewrite S_INR.
  set (before := Sum K _) in *. destruct (classic (0 <= t - INR K <= 1)) as [H | H];
    [rewrite (indicator_true _ H) | rewrite (indicator_false _ H)]; real_cases; lra.
Qed.

(** A sum whose terms vanish unless their translate touches t or t'. *)
Lemma local_sum K t t' (a F : nat -> R) b C :
  (forall j, Rabs (a j) <= b) -> (forall j, Rabs (F j) <= C) ->
  (forall j, t - INR j < 0 \/ 1 < t - INR j -> t' - INR j < 0 \/ 1 < t' - INR j -> a j = 0) ->
  Rabs (Sum K (fun j => a j * F j)) <= 4 * b * C.
Proof.
  intros Ha HF Local.
  assert (Term : forall j, Rabs (a j * F j) <= b * C) by auto using Rabs_mult_le.
  pose proof (Rle_trans _ _ _ (Rabs_pos _) (Term O)) as Positive.
  eapply Rle_trans; [apply Sum_abs |]. eapply Rle_trans.
  - apply (Sum_le _ _ (fun j => b * C * (indicator (0 <= t - INR j <= 1)
                                         + indicator (0 <= t' - INR j <= 1)))).
    intros j _. specialize (Term j).
    pose proof (indicator_range (0 <= t - INR j <= 1)).
    pose proof (indicator_range (0 <= t' - INR j <= 1)).
    destruct (classic (0 <= t - INR j <= 1))
      as [Here | Far]; [rewrite (indicator_true _ Here); nra |].
    destruct (classic (0 <= t' - INR j <= 1))
      as [Here | Far']; [rewrite (indicator_true _ Here); nra |].
    rewrite Local, Rmult_0_l, Rabs_R0 by lra. apply Rmult_le_pos; lra.
  - rewrite Sum_scale, Sum_plus. pose proof (two_touch K t). pose proof (two_touch K t'). nra.
Qed.

Section Row.
  Variables (s : nat) (b : R).
  Hypothesis Bound : forall k t, (k < S (s + 2))%nat -> Rabs (bump s k t) <= b.

  Lemma bump_change k t t' h : (k <= s + 1)%nat -> Rabs (t' - t) <= h ->
    Rabs (bump s k t' - bump s k t) <= b * h.
  Proof.
    intros Hk Hh. destruct (MVT_abs (bump s k) (bump s (S k)) t t') as (z & -> & _);
      [auto using bump_slope |].
    apply Rmult_le_compat; auto using Rabs_pos. apply Bound. lia.
  Qed.

  Lemma bump_remainder k t t' h : (k <= s)%nat -> Rabs (t' - t) <= h ->
    Rabs (bump s k t' - bump s k t - bump s (S k) t * (t' - t)) <= b * h * h.
  Proof.
    intros Hk Hh. destruct (MVT_gen (bump s k) t t' (bump s (S k))) as (z & Hz & ->).
    - intros z _. apply is_derive_Reals, bump_slope. lia.
    - intros z _. apply continuity_pt_filterlim, bump_continuous. lia.
    - rewrite <- Rmult_minus_distr_r. apply Rabs_mult_le; [| easy].
      apply bump_change; [lia |]. clear Bound. real_cases; lra.
  Qed.

  Variables (K k : nat) (F : nat -> R) (C : R).
  Hypotheses (Hk : (k <= s)%nat) (HF : forall j, Rabs (F j) <= C).

  Lemma row_size t : Rabs (Sum K (fun j => bump s k (t - INR j) * F j)) <= 4 * b * C.
  Proof. apply (local_sum K t t); auto using bump_outside. intros j. apply Bound. lia. Qed.

  Lemma row_change t t' h : Rabs (t' - t) <= h ->
    Rabs (Sum K (fun j => (bump s k (t' - INR j) - bump s k (t - INR j)) * F j)) <= 4 * (b * h) * C.
  Proof.
    intros Hh. apply (local_sum K t t'); auto.
    - intros j. apply bump_change; [lia |]. now replace (_ - _) with (t' - t) by ring.
    - intros j Far Far'. rewrite !bump_outside by easy. ring.
  Qed.

  Lemma row_remainder t t' h : Rabs (t' - t) <= h ->
    Rabs (Sum K (fun j => (bump s k (t' - INR j) - bump s k (t - INR j)
                           - bump s (S k) (t - INR j) * (t' - t)) * F j)) <= 4 * (b * h * h) * C.
  Proof.
    intros Hh. apply (local_sum K t t'); auto.
    - intros j. replace (t' - t) with (t' - INR j - (t - INR j)) in * by ring.
      now apply bump_remainder.
    - intros j Far Far'. rewrite !bump_outside by easy. ring.
  Qed.
End Row.

(** Of the translates of the bump itself, only one is not 0. *)
Lemma one_touches s K t : (1 <= K)%nat ->
  exists j, (j < K)%nat /\ forall i, (i < K)%nat -> i <> j -> bump s 0 (t - INR i) = 0.
Proof.
  intros HK. destruct (classic (exists j, (j < K)%nat /\ bump s 0 (t - INR j) <> 0))
    as [(j & Hj & Here%bump_support) | None].
  - exists j. split; [easy |]. intros i _ Other. apply NNPP. intros There%bump_support.
    assert (i < S j /\ j < S i)%nat by (split; apply INR_lt; rewrite S_INR; lra). lia.
  - exists O. split; [lia |]. intros i Hi _. apply NNPP. eauto.
Qed.

Lemma translate_continuous s K j : everywhere_continuous (fun x => bump s 0 (K * x - j) ^ 2).
Proof.
  intros x. apply (ex_derive_continuous (fun x => bump s 0 (K * x - j) ^ 2)). auto_derive.
  eexists. apply is_derive_Reals, bump_slope. lia.
Qed.

(** Squeezed into one of K cells, the bump keeps 1/K of its energy. *)
Lemma translate_energy s K j : (j < K)%nat ->
  energy s / INR K <= RInt (fun x => bump s 0 (INR K * x - INR j) ^ 2) 0 1.
Proof.
  intros Hj. apply le_INR in Hj. rewrite S_INR in Hj. pose proof (pos_INR j).
  set (g t := bump s 0 t * bump s 0 t).
  assert (Continuous : everywhere_continuous g)
    by (apply mult_continuous; apply bump_continuous; lia).
  apply Rle_div_l; [lra |].
  apply Rle_trans with (RInt g (INR K * 0 + - INR j) (INR K * 1 + - INR j)).
  - apply RInt_window; auto; try lra. intros t. unfold g. nra.
  - rewrite <- (RInt_comp_lin g) by now apply continuous_integrable. right. rewrite Rmult_comm.
    etransitivity; [| apply (RInt_scal (fun x => bump s 0 (INR K * x - INR j) ^ 2))].
    + apply RInt_ext. intros x _. f_equal. unfold g, Rminus. simpl. ring.
    + apply continuous_integrable, translate_continuous.
Qed.

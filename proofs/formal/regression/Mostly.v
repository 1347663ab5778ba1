(** Properties that all but a small share of samples have, and three scores that give them. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Law RealFacts Expectations.
Import ListNotations.
Open Scope R_scope.

(** An inequality for each observation adds up. *)
Lemma total_le {T} (f g h : T -> R) a b c l :
  (forall z, In z l -> f z <= a * g z + b * h z + c) ->
  total f l <= a * total g l + b * total h l + INR (length l) * c.
Proof.
  induction l as [| z l IH]; intros H; [simpl; lra |]. cbn [total length]. rewrite S_INR.
  pose proof (H z (or_introl eq_refl)). specialize (IH (fun y Hy => H y (or_intror Hy))). lra.
Qed.

Lemma total_plus {T} (f g : T -> R) l : total (fun z => f z + g z) l = total f l + total g l.
Proof. induction l; simpl; lra. Qed.

Lemma term_le_total {T} (f : T -> R) l : (forall z, 0 <= f z) ->
  0 <= total f l /\ forall z, In z l -> f z <= total f l.
Proof.
  intros Positive. induction l as [| y l [Sum Terms]]; simpl; [split; [lra | easy] |].
  pose proof (Positive y). split; [lra |]. intros z [<- | Hz%Terms]; lra.
Qed.

Section Mostly.
  Context {X : Type} {sigma : R} (P : law X sigma) (f0 : X -> R) (m : nat).

  (** The chance that m samples lack the property Q is at most p. *)
  Definition mostly (p : R) (Q : sample X -> Prop) : Prop :=
    probability P f0 m (fun data => ~ Q data) <= p.

  Lemma mostly_both p p' p'' (Q Q' Q'' : sample X -> Prop) : mostly p Q -> mostly p' Q' ->
    p + p' <= p'' -> (forall data, length data = m -> Q data -> Q' data -> Q'' data) ->
      mostly p'' Q''.
  Proof.
    unfold mostly. intros H H' Hp Implies.
    eapply Rle_trans; [apply (probability_or P f0 m _ (fun l => ~ Q l) (fun l => ~ Q' l)) | lra].
    intros data Length Fails. apply not_and_or. intros []. auto.
  Qed.

  Lemma mostly_weaken p (Q Q' : sample X -> Prop) : mostly p Q ->
    (forall data, length data = m -> Q data -> Q' data) -> mostly p Q'.
  Proof. intros H Implies. refine (Rle_trans _ _ _ _ H). apply probability_mono. auto. Qed.

  Lemma mostly_never p (Q bad : sample X -> Prop) : mostly p Q ->
    (forall data, length data = m -> Q data -> ~ bad data) -> probability P f0 m bad <= p.
  Proof.
    intros H Excludes. refine (Rle_trans _ _ _ _ H). apply probability_mono.
    intros data Length Bad Good. now apply (Excludes data).
  Qed.

  (** Chernoff's bound for at most e^h scores at once. *)
  Lemma mostly_all {T} (l : list T) W h u : INR (length l) <= exp h ->
    (forall i, unit_moment P f0 (W i)) ->
    mostly (exp (- u)) (fun data => forall i, In i l -> total (W i) data <= h + u).
  Proof.
    intros Few Moments. eapply Rle_trans;
      [| eapply Rle_trans; [apply (chernoff_union P f0 (map W l) m (h + u)) |]].
    - apply probability_mono. intros data _ Fails. apply NNPP. intros None. apply Fails.
      intros i Hi.
      apply Rnot_lt_le. intros Large. apply None. exists (W i). split; [now apply in_map | lra].
    - now intros V (i & <- & _)%in_map_iff.
    - rewrite map_length. replace (- u) with (h + - (h + u)) by ring. rewrite exp_plus.
      apply Rmult_le_compat_r; [left; apply exp_pos | easy].
  Qed.

  Lemma mostly_one W u : unit_moment P f0 W -> mostly (exp (- u)) (fun data => total W data <= u).
  Proof.
    intros Moment. refine (Rle_trans _ _ _ _ (chernoff P f0 W m u Moment)).
    apply probability_mono. intros; lra.
  Qed.

  (** Large when the noise points along g. *)
  Definition alignment_score (t : R) (g : X -> R) (z : X * R) : R :=
    t * ((snd z - f0 (fst z)) * g (fst z)) - sigma ^ 2 * t ^ 2 / 2 * g (fst z) ^ 2.

  Lemma alignment_moment t g : unit_moment P f0 (alignment_score t g).
  Proof.
    intros h M a HM H. apply upper_le; [now apply (bounded_upper _ _ M) |]. intros x.
    eapply Rle_trans.
    - apply (noise_moment P x _ (a - sigma ^ 2 * t ^ 2 / 2 * g x ^ 2) (t * g x)); [now exists M |].
      intros e. eapply Rle_trans; [apply H |]. apply exp_monotone.
      unfold alignment_score. cbn [fst snd]. lra.
    - apply exp_monotone. lra.
  Qed.

  (** A score of the input alone needs only a bound on the mean of its exponential. *)
  Lemma input_moment (W g : X -> R) a b : bounded g -> 0 <= a ->
    (forall x, exp (W x) <= a * g x + b) -> a * upper (design P) g + b <= 1 ->
    unit_moment P f0 (fun z => W (fst z)).
  Proof.
    intros Bg Ha Below Mean h M c HM H. pose proof (exp_pos c). eapply Rle_trans.
    - apply (upper_le_affine _ _ g (exp c * a) (exp c * b));
        [now apply (bounded_upper _ _ M) | easy | nra |].
      intros x. apply upper_le; [now exists M |]. intros e. eapply Rle_trans; [apply H |].
      rewrite exp_plus. specialize (Below x). cbn [fst]. nra.
    - nra.
  Qed.

  (** Large when y, which lies in [0,1], is below half of its mean. *)
  Lemma shortfall_moment y : (forall x, 0 <= y x <= 1) ->
    unit_moment P f0 (fun z => lower (design P) y / 2 - y (fst z)).
  Proof.
    intros Range. set (half := lower (design P) y / 2). pose proof (exp_pos half).
    apply (input_moment (fun x => half - y x) (fun x => - y x) (exp half / 2) (exp half));
      [| lra | |].
    - now apply bounded_opp, (bounded_between _ 0 1).
    - intros x. unfold Rminus. rewrite exp_plus. pose proof (exp_opp_small _ (Range x)). nra.
    - replace (upper (design P) _) with (- 2 * half) by (unfold half, lower; field).
      pose proof (exp_ineq1_le (- half)). pose proof (exp_opp_mul half). nra.
  Qed.

  (** The inputs avoid a set that has the chance 0. *)
  Lemma mostly_avoids (bad : X -> Prop) u : 0 <= u ->
    upper (design P) (fun x => indicator (bad x)) = 0 ->
    mostly (exp (- u)) (fun data => forall z, In z data -> ~ bad (fst z)).
  Proof.
    intros Hu Null. set (W x := (u + 1) * indicator (bad x)). pose proof (exp_pos (u + 1)).
    eapply mostly_weaken; [apply (mostly_one (fun z => W (fst z))) |].
    - apply (input_moment W (fun x => indicator (bad x)) (exp (u + 1)) 1);
        [auto with bounded | lra | | rewrite Null; lra].
      intros x. unfold W. destruct (classic (bad x)) as [Bad | Good].
      + rewrite (indicator_true _ Bad), !Rmult_1_r. lra.
      + rewrite (indicator_false _ Good), !Rmult_0_r, exp_0. lra.
    - intros data _ Small z Hz Bad. cbv beta in Small.
      apply (term_le_total (fun z => W (fst z))) in Hz.
      + unfold W at 1 in Hz. rewrite (indicator_true _ Bad) in Hz. lra.
      + intros y. apply Rmult_le_pos; [lra | apply indicator_range].
  Qed.
End Mostly.

(** Daniell's outer integral against a density is an upper expectation.

    Subadditivity is immediate from the definition. The one point of substance is that the outer
    mean of a constant is no less than that constant. Each density proves it by Dini's lemma. *)

From Coq Require Import Reals Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Measure RealFacts Expectations.
Open Scope R_scope.

Definition everywhere_continuous (g : R -> R) : Prop := forall z, continuous g z.

Lemma const_continuous c : everywhere_continuous (fun _ => c).
Proof. intros z. apply continuous_const. Qed.

Lemma add_continuous f g : everywhere_continuous f -> everywhere_continuous g ->
  everywhere_continuous (fun z => f z + g z).
Proof. intros Hf Hg z. now apply (continuous_plus f g). Qed.

Lemma mult_continuous f g : everywhere_continuous f -> everywhere_continuous g ->
  everywhere_continuous (fun z => f z * g z).
Proof. intros Hf Hg z. now apply (continuous_mult f g). Qed.

Lemma opp_continuous f : everywhere_continuous f -> everywhere_continuous (fun z => - f z).
Proof. intros Hf z. now apply (continuous_opp f). Qed.

Lemma exp_continuous t a : everywhere_continuous (fun z => exp (t * z + a)).
Proof. intros z. apply (ex_derive_continuous (fun z => exp (t * z + a))). auto_derive; auto. Qed.

#[export] Hint Resolve const_continuous add_continuous mult_continuous opp_continuous
  exp_continuous : continuity.

Lemma continuous_integrable g a b : everywhere_continuous g -> ex_RInt g a b.
Proof. intros Continuous. apply (ex_RInt_continuous g). auto. Qed.

(** The integral of a function that is not negative grows with the interval. *)
Lemma RInt_window g a b a' b' : everywhere_continuous g -> (forall x, 0 <= g x) ->
  a' <= a -> b <= b' -> RInt g a b <= RInt g a' b'.
Proof.
  intros Continuous Positive Ha Hb. pose proof (fun x y => continuous_integrable g x y Continuous).
  rewrite <- (RInt_Chasles g a' a b'), <- (RInt_Chasles g a b b') by auto.
  assert (0 <= RInt g a' a /\ 0 <= RInt g b b') by (split; apply RInt_ge_0; auto).
  unfold plus; simpl. lra.
Qed.

(** * Rising sequences *)

Lemma rising_le (g : nat -> R -> R) : (forall k x, g k x <= g (S k) x) ->
  forall k l x, (k <= l)%nat -> g k x <= g l x.
Proof. intros H k l x L. induction L as [| l _ IH]; [lra |]. specialize (H l x). lra. Qed.

(** Dini: if rising continuous functions pass c at each point of [a, b], one passes it at all. *)
Lemma dini (g : nat -> R -> R) a b c : a <= b -> (forall k, everywhere_continuous (g k)) ->
  (forall k x, g k x <= g (S k) x) -> (forall x, a <= x <= b -> exists k, c < g k x) ->
  exists k, forall x, a <= x <= b -> c < g k x.
Proof.
  intros Hab Continuous Rising Passes.
  (* Let y be the furthest point up to which one function suffices. *)
  set (Reached y := y <= b /\ exists k, forall x, a <= x <= y -> c < g k x).
  assert (Start : Reached a).
  { split; [lra |]. destruct (Passes a) as [k Hk]; [lra |].
    exists k. intros x Hx. now replace x with a by lra. }
  destruct (completeness Reached) as (y & Up & Least);
    [exists b; now intros y [] | now exists a |].
  assert (Hy : a <= y <= b) by (split; [now apply Up | apply Least; now intros z []]).
  (* Some g k passes c near y, and some g l up to a point of that neighbourhood. *)
  destruct (Passes y Hy) as [k Hk].
  destruct (Continuous k y (fun v => c < v) (open_gt c _ Hk)) as [e Near].
  pose proof (cond_pos e) as He.
  assert (exists z, Reached z /\ y - e < z) as (z & (_ & l & Hl) & Hz).
  { apply NNPP. intros None. enough (y <= y - e) by lra.
    apply Least. intros z Rz. apply Rnot_lt_le. intros L. apply None. eauto. }
  (* The later of the two reaches beyond y, so y is b. *)
  assert (Beyond : forall x, a <= x <= y + e / 2 -> c < g (k + l)%nat x).
  { intros x Hx. destruct (Rle_dec x z).
    - eapply Rlt_le_trans; [apply (Hl x); lra | apply rising_le; auto; lia].
    - eapply Rlt_le_trans; [apply (Near x) | apply rising_le; auto; lia].
      change (Rabs (x - y) < e). apply Rabs_def1; lra. }
  exists (k + l)%nat. intros x Hx. apply Beyond. destruct (Rle_dec (y + e / 2) b); [| lra].
  enough (y + e / 2 <= y) by lra. apply Up. split; eauto.
Qed.

(** * The outer mean *)

(** What the construction needs of a density. *)
Record density (w : R -> R) : Prop := {
  density_integrable : forall g r, everywhere_continuous g -> 1 <= r ->
    ex_RInt (fun x => g x * w x) (- r) r;
  density_above : forall f c v, (forall x, 0 < w x -> c <= f x) -> passed_within w f v -> c <= v
}.

(** A single continuous function is a rising sequence. *)
Lemma passed_by_one w f g floor v : everywhere_continuous g -> (forall x, floor <= g x) ->
  (forall x, 0 < w x -> f x <= g x) -> mean_at_most w g v -> passed_within w f v.
Proof.
  intros Continuous Floor Above Mean. exists (fun _ => g), floor.
  split; [easy |]. split; [intros _ x; specialize (Floor x); lra |].
  split; [exists O; auto | easy].
Qed.

Section Density.
  Context {w : R -> R} (Hw : density w).

  Lemma mean_const c : mean_at_most w (fun _ => c) c.
  Proof.
    exists 1. intros r Hr. right. apply (RInt_scal w).
    apply (ex_RInt_ext (fun x => 1 * w x)); [intros; apply Rmult_1_l |].
    apply (density_integrable w Hw); auto with continuity.
  Qed.

  Lemma mean_linear a g g' v v' : 0 <= a -> everywhere_continuous g -> everywhere_continuous g' ->
    mean_at_most w g v -> mean_at_most w g' v' ->
    mean_at_most w (fun x => a * g x + g' x) (a * v + v').
  Proof.
    intros Ha C C' [r0 K] [r1 K']. exists (Rmax 1 (Rmax r0 r1)). intros r Hr.
    assert (1 <= r /\ r0 <= r /\ r1 <= r) as (R1 & R2 & R3) by (clear - Hr; real_cases; lra).
    specialize (K r R2). specialize (K' r R3).
    pose proof (RInt_correct _ _ _ (density_integrable w Hw g r C R1)) as I.
    pose proof (RInt_correct _ _ _ (density_integrable w Hw g' r C' R1)) as I'.
    rewrite (is_RInt_unique _ (- r) r
      (a * RInt (fun x => g x * w x) (- r) r + RInt (fun x => g' x * w x) (- r) r)); [nra |].
    eapply is_RInt_ext; [| apply (is_RInt_plus _ _ _ _ _ _ (is_RInt_scal _ _ _ a _ I) I')].
    intros. unfold plus, scal; simpl; unfold mult; simpl. ring.
  Qed.

  Lemma passed_const f c : (forall x, f x <= c) -> passed_within w f c.
  Proof.
    intros H. apply (passed_by_one w f (fun _ => c) c); auto using mean_const, Rle_refl.
    apply const_continuous.
  Qed.

  Lemma passed_linear a f f' h v v' : 0 <= a -> (forall x, 0 < w x -> h x <= a * f x + f' x) ->
    passed_within w f v -> passed_within w f' v' -> passed_within w h (a * v + v').
  Proof.
    intros Ha H (g & b & C & U & P & L) (g' & b' & C' & U' & P' & L').
    exists (fun k x => a * g k x + g' k x), (a * b + b'). split; [| split; [| split]].
    - intros k. apply add_continuous; [apply mult_continuous |];
        [apply const_continuous | exact (C k) | exact (C' k)].
    - intros k x. specialize (U k x). specialize (U' k x). nra.
    - intros x Hx. destruct (P x Hx) as [k Hk], (P' x Hx) as [l Hl]. exists (k + l)%nat.
      pose proof (rising_le g (fun k x => proj2 (U k x)) k (k + l) x ltac:(lia)).
      pose proof (rising_le g' (fun k x => proj2 (U' k x)) l (k + l) x ltac:(lia)).
      specialize (H x Hx). nra.
    - intros k. apply mean_linear; auto; [exact (C k) | exact (C' k)].
  Qed.

  (** For a bounded function the infimum is finite. *)
  Lemma outer_infimum f : Law.bounded f ->
    (forall v, passed_within w f v -> outer_mean w f <= v) /\
    (forall u, (forall v, passed_within w f v -> u <= v) -> u <= outer_mean w f).
  Proof.
    intros [M HM]. assert (H : forall z, - M <= f z <= M) by (intros; apply Rabs_le_iff, HM).
    unfold outer_mean. destruct (Glb_Rbar_correct (passed_within w f)) as [Low Best].
    pose proof (Low M (passed_const f M (fun z => proj2 (H z)))) as A.
    pose proof (Best (- M) (fun v => density_above w Hw f (- M) v (fun z _ => proj1 (H z)))) as B.
    destruct (Glb_Rbar _); [| contradiction A | contradiction B].
    split; [exact Low | intros u; exact (Best u)].
  Qed.

  (** A continuous function above [f] bounds its outer mean. It need only be bounded below. *)
  Lemma outer_le_mean f g v : Law.bounded f -> everywhere_continuous g ->
    (forall x, f x <= g x) -> mean_at_most w g v -> outer_mean w f <= v.
  Proof.
    intros Bf Continuous Above Mean. apply (outer_infimum f Bf). destruct Bf as [M HM].
    apply (passed_by_one w f g (- M)); auto.
    intros x. specialize (Above x). specialize (HM x). apply Rabs_le_iff in HM. lra.
  Qed.

  Lemma outer_const c : outer_mean w (fun _ => c) = c.
  Proof.
    destruct (outer_infimum _ (bounded_const c)) as [Low Best]. apply Rle_antisym.
    - apply Low, passed_const. intros; lra.
    - apply Best. intros v. apply (density_above w Hw). intros; lra.
  Qed.

  Lemma outer_linear a f f' h : 0 < a -> Law.bounded f -> Law.bounded f' -> Law.bounded h ->
    (forall x, 0 < w x -> h x <= a * f x + f' x) ->
    outer_mean w h <= a * outer_mean w f + outer_mean w f'.
  Proof.
    intros Ha Bf Bf' Bh H. apply Rle_minus_l. rewrite Rmult_comm. apply Rle_div_l; auto.
    apply (outer_infimum f Bf). intros v Hv. apply Rle_div_l; auto.
    enough (outer_mean w h - a * v <= outer_mean w f') by lra.
    apply (outer_infimum f' Bf'). intros v' Hv'.
    enough (outer_mean w h <= a * v + v') by lra.
    apply (outer_infimum h Bh), (passed_linear a f f'); auto; lra.
  Qed.

  Lemma outer_le_scale a f h : 0 < a -> Law.bounded f -> Law.bounded h ->
    (forall x, 0 < w x -> h x <= a * f x) -> outer_mean w h <= a * outer_mean w f.
  Proof.
    intros Ha Bf Bh H.
    pose proof (outer_linear a f (fun _ => 0) h Ha Bf (bounded_const 0) Bh) as K.
    rewrite outer_const, Rplus_0_r in K. apply K. intros x Hx. specialize (H x Hx). lra.
  Qed.

  (** Only the points where the density is positive matter. *)
  Lemma outer_mono f h : Law.bounded f -> Law.bounded h ->
    (forall x, 0 < w x -> f x <= h x) -> outer_mean w f <= outer_mean w h.
  Proof.
    intros Bf Bh H. rewrite <- (Rmult_1_l (outer_mean w h)).
    apply outer_le_scale; auto; [lra |]. intros x. rewrite Rmult_1_l. apply H.
  Qed.

  Lemma outer_add f h : Law.bounded f -> Law.bounded h ->
    outer_mean w (fun x => f x + h x) <= outer_mean w f + outer_mean w h.
  Proof.
    intros Bf Bh. rewrite <- (Rmult_1_l (outer_mean w f)).
    apply outer_linear; auto with bounded; intros; lra.
  Qed.

  Lemma outer_scale a f : 0 <= a -> Law.bounded f ->
    outer_mean w (fun x => a * f x) = a * outer_mean w f.
  Proof.
    intros [Ha | <-] Bf.
    - pose proof (bounded_scale a f Bf) as Baf.
      apply Rle_antisym; [apply outer_le_scale; auto; intros; lra |].
      rewrite Rmult_comm. apply Rle_div_r; auto. unfold Rdiv. rewrite Rmult_comm.
      apply outer_le_scale; auto; [now apply Rinv_0_lt_compat | intros; right; field; lra].
    - replace (fun t => 0 * f t) with (fun _ : R => 0) by (extensionality t; ring).
      rewrite outer_const. ring.
  Qed.

  Definition daniell : expectation R :=
    {| upper := outer_mean w; upper_const := outer_const;
       upper_mono f h Bf Bh H := outer_mono f h Bf Bh (fun x _ => H x);
       upper_add := outer_add; upper_scale := outer_scale |}.

  (** If the continuous [f] has a mean of at least v, so has its lower mean. *)
  Lemma lower_ge_mean f v : Law.bounded f -> everywhere_continuous f ->
    mean_at_most w (fun x => - f x) (- v) -> v <= lower daniell f.
  Proof.
    intros Bf Continuous Mean. unfold lower. cbn [upper daniell].
    enough (outer_mean w (fun x => - f x) <= - v) by lra.
    apply (outer_le_mean _ (fun x => - f x)); auto using Rle_refl with bounded continuity.
  Qed.
End Density.

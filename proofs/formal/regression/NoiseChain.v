(** How far the noise can point along any member of a class, by chaining.

    Cover the class at the radii 16 sigma eps / 2^k. A member is its coarsest centre, plus a link
    from each centre to the next, plus a remainder. Links are short and few, so Chernoff's bound
    holds for all of them at once. Their costs add up to the entropy integral. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Rate Proposition2 RealFacts Sums Expectations Scores Mostly.
Import ListNotations.
Open Scope R_scope.

Lemma exp_opp_next u : exp (- (u + 1)) <= exp (- u) / 2.
Proof.
  rewrite Ropp_plus_distr, exp_plus. pose proof (exp_opp_small 1 ltac:(lra)).
  pose proof (exp_pos (- u)). nra.
Qed.

Section Entropy.
  Context {X : Type} (N : R -> nat) (F : (X -> R) -> Prop) (best : X -> R).
  Hypotheses (Covered : covered_by N F) (Best : F best).

  Lemma some_centre r : 0 < r -> 1 <= INR (N r).
  Proof.
    intros Hr. destruct (proj1 Covered r Hr) as (centres & Few & Cover).
    destruct (Cover best Best) as (c & Hc & _). apply INR_ge_1.
    destruct centres; [easy | simpl in Few; lia].
  Qed.

  Lemma exp_root_entropy r : 0 < r -> exp (root_entropy N r ^ 2) = 2 * INR (N r) ^ 2.
  Proof.
    intros Hr%some_centre. unfold root_entropy.
    rewrite pow2_sqrt by (apply ln_nonneg; nra). apply exp_ln. nra.
  Qed.

  Lemma root_entropy_falls r r' : 0 < r <= r' -> root_entropy N r' <= root_entropy N r.
  Proof.
    intros H. pose proof (some_centre r' ltac:(lra)).
    pose proof (le_INR _ _ (proj2 Covered r r' H)).
    apply sqrt_le_1_alt, ln_monotone; nra.
  Qed.

  Variables first top I : R.
  Hypotheses (First : 0 < first <= top) (Integral : entropy_integral_le N top I).

  Fixpoint radius (k : nat) : R := match k with O => first | S k' => radius k' / 2 end.

  Lemma radius_range k : 0 < radius k <= first.
  Proof. induction k; simpl; lra. Qed.

  Lemma radius_vanishes e : 0 < e -> exists k, radius k <= e.
  Proof.
    intros He.
    assert (exists k, first < INR k * e) as [k Hk].
    { exists (above (first / e)). apply Rlt_div_l, above_spec, Rdiv_le_0_compat; lra. }
    exists k.
    assert (Halves : radius k * (INR k + 1) <= first).
    { clear Hk. induction k as [| k IH]; [simpl; lra |]. rewrite S_INR. cbn [radius].
      pose proof (radius_range k). pose proof (pos_INR k). nra. }
    pose proof (pos_INR k). pose proof (radius_range k). nra.
  Qed.

  (** The steps between the radii lie below the falling integrand. *)
  Lemma steps_below_integral L : Sum L (fun k => radius k / 2 * root_entropy N (radius k)) <= I.
  Proof.
    assert (Below : forall J, is_RInt (root_entropy N) (radius L) top J ->
                    Sum L (fun k => radius k / 2 * root_entropy N (radius k)) <= J).
    { induction L as [| L IH]; intros J HJ.
      - apply (is_RInt_ge_0 _ _ _ _ (proj2 First) HJ). intros. apply sqrt_pos.
      - pose proof (radius_range L). cbn [radius Sum] in *.
        destruct (Integral (radius L) ltac:(lra)) as (J' & HJ' & _). specialize (IH J' HJ').
        pose proof (is_RInt_Chasles _ _ _ _ _ _ HJ (is_RInt_swap _ _ _ _ HJ')) as Step.
        enough ((radius L - radius L / 2) * root_entropy N (radius L) <= J + - J') by lra.
        refine (is_RInt_le _ _ _ _ _ _ _ (is_RInt_const _ _ (root_entropy N (radius L))) Step _);
          [lra |].
        intros x Hx. apply root_entropy_falls. lra. }
    pose proof (radius_range L). destruct (Integral (radius L) ltac:(lra)) as (J & HJ%Below & HI).
    lra.
  Qed.
End Entropy.

Section Chain.
  Context {X : Type} {sigma : R} (P : law X sigma).
  Variables (f0 : X -> R) (F : (X -> R) -> Prop) (best : X -> R) (N : R -> nat) (eps : R) (m : nat).
  Hypotheses (Hsigma : 0 < sigma) (Heps : 0 < eps) (Enough : 1 <= INR m * eps ^ 2).
  Hypotheses (Covered : covered_by N F) (Best : F best).

  (** The sums over the sample of the noise times f - g, and of (f - g)^2. *)
  Definition along (f g : X -> R) : sample X -> R :=
    total (fun z => (snd z - f0 (fst z)) * (f (fst z) - g (fst z))).
  Definition squares (f g : X -> R) : sample X -> R := total (fun z => (f (fst z) - g (fst z)) ^ 2).

  Lemma along_split f c g data : along f g data = along f c data + along c g data.
  Proof. unfold along. induction data; simpl; lra. Qed.

  Lemma alignment_total t f g data :
    total (alignment_score (sigma := sigma) f0 t (fun x => f x - g x)) data
    = t * along f g data - sigma ^ 2 * t ^ 2 / 2 * squares f g data.
  Proof. unfold along, squares, alignment_score. induction data; cbn [total]; lra. Qed.

  Let u := INR m * eps ^ 2.
  Let r := radius (16 * sigma * eps).
  Let h k := root_entropy N (r k).
  Let root := sqrt (INR m).

  Let r_positive k : 0 < r k.
  Proof. apply (radius_range _ (16 * sigma * eps)). nra. Qed.

  Let root_spec : root * root = INR m /\ 1 <= root * eps.
  Proof.
    pose proof (sqrt_sqrt _ (pos_INR m)) as Square. pose proof (sqrt_pos (INR m)) as Positive.
    fold root in Square, Positive.
    split; [easy |]. assert (0 <= root * eps) by nra. rewrite <- Square in Enough. nra.
  Qed.

  (** What the centres of level L may cost. *)
  Let cost L := 32 * sigma ^ 2 * u + 8 * sigma ^ 2 * (h 0 ^ 2 / 2 + u + 2)
    + 9 * sigma * root * Sum L (fun k => r (S k) / 2 * h (S k))
    + 9 / 2 * sigma * INR m * eps * (4 * r 0 - (INR L + 4) * r L).

  (** There is a cover at level L whose centres all keep to that cost, but with the chance p. *)
  Let level L p := exists centres, (length centres <= N (r L))%nat /\ covers centres (r L) F /\
    mostly P f0 m p (fun data => forall f c, F f -> In c centres ->
      (forall x, Rabs (f x - c x) <= r L) -> along c best data <= squares f best data / 8 + cost L).

  (** A coarsest centre pays with a share of its own size. *)
  Lemma first_level : level 0 (exp (- (u + 2))).
  Proof.
    destruct (proj1 Covered _ (r_positive 0)) as (centres & Few & Cover).
    exists centres. split; [easy |]. split; [easy |]. set (t := / (8 * sigma ^ 2)).
    eapply mostly_weaken.
    - apply (mostly_all P f0 m centres
               (fun c => alignment_score (sigma := sigma) f0 t (fun x => c x - best x))
               (h 0 ^ 2 / 2)); [| intros; apply alignment_moment].
      apply le_INR in Few. pose proof (exp_root_entropy N F best Covered Best _ (r_positive 0))
        as Square.
      fold (h 0) in Square. replace (h 0 ^ 2) with (h 0 ^ 2 / 2 + h 0 ^ 2 / 2) in Square by field.
      rewrite exp_plus in Square. pose proof (exp_pos (h 0 ^ 2 / 2)) as Positive.
      clear - Few Square Positive. nra.
    - intros data Length Small f c _ Hc Near. specialize (Small c Hc). cbv beta in Small.
      rewrite alignment_total in Small.
      apply (Rmult_le_compat_l (8 * sigma ^ 2)) in Small; [| clear; nra].
      replace (8 * sigma ^ 2 * (t * _ - _))
        with (along c best data - squares c best data / 16) in Small
        by (unfold t; field; lra).
      assert (Size : squares c best data
                     <= 2 * squares f best data + 0 * squares f best data
                       + INR (length data) * (2 * r 0 ^ 2)).
      { apply total_le. intros [x y] _. cbn [fst]. pose proof (square_le _ _ (Near x)).
        pose proof (pow2_ge_0 (2 * f x - c x - best x)). lra. }
      rewrite Length in Size. unfold cost, u, r in *. cbn [radius Sum INR] in *. lra.
  Qed.

  (** A link has the length 3 r at most, where r is the finer radius. There are N(r)^2 of them. *)
  Lemma next_level L p : level L p -> level (S L) (p + exp (- (u + 2 + INR L))).
  Proof.
    intros (old & Few_old & Cover_old & Old).
    destruct (proj1 Covered _ (r_positive (S L))) as (centres & Few & Cover).
    exists centres. split; [easy |]. split; [easy |].
    pose proof (r_positive (S L)) as Hr. destruct root_spec as [Root Large].
    pose proof (pos_INR L) as HL.
    assert (Half : r L = 2 * r (S L)) by (unfold r; simpl; field).
    assert (Hroot : 0 < root) by (clear - Large Heps; nra).
    assert (Hh : 0 <= h (S L)) by apply sqrt_pos.
    set (w := h (S L) + (INR L + 3) * (root * eps)).
    assert (Hw : 0 < w /\ h (S L) ^ 2 + (u + 2 + INR L) <= w ^ 2).
    { replace u with ((root * eps) ^ 2) by (unfold u; rewrite <- Root; ring). unfold w.
      revert Large Hh HL. generalize (root * eps) (h (S L)) (INR L). clear. intros a b l Ha Hb Hl.
      assert (a + l + 2 <= (l + 3) * a) by nra. split; [lra |]. set (y := (l + 3) * a) in *. nra. }
    set (spread := 3 * r (S L) * sigma * root).
    assert (Spread : 0 < spread) by (do 2 (apply Rmult_lt_0_compat; [| easy]); lra).
    eapply mostly_both; [exact Old | | apply Rle_refl |].
    - apply (mostly_all P f0 m (list_prod centres old)
               (fun link => alignment_score (sigma := sigma) f0 (w / spread)
                              (fun x => fst link x - snd link x))
               (h (S L) ^ 2)); [| intros; apply alignment_moment].
      unfold h. rewrite (exp_root_entropy N F best), prod_length by easy.
      pose proof (proj2 Covered (r (S L)) (r L) ltac:(lra)) as Falls.
      apply Rle_trans with (INR (N (r (S L)) * N (r (S L))));
        [apply le_INR, Nat.mul_le_mono; lia |].
      rewrite mult_INR. clear. nra.
    - intros data Length Before Small f c Hf Hc Near.
      destruct (Cover_old f Hf) as (parent & Hp & Far).
      specialize (Before f parent Hf Hp Far).
      specialize (Small (c, parent) (in_prod _ _ _ _ Hc Hp)).
      cbn [fst snd] in Small. rewrite alignment_total in Small.
      assert (Size : squares c parent data <= 0 * squares c parent data + 0 * squares c parent data
                                              + INR (length data) * (3 * r (S L)) ^ 2).
      { apply total_le. intros [x y] _. cbn [fst]. rewrite !Rmult_0_l, !Rplus_0_l.
        apply pow_maj_Rabs, Rabs_le.
        specialize (Near x). specialize (Far x). apply Rabs_le_iff in Near, Far. lra. }
      assert (Link : along c parent data <= 3 / 2 * spread * w).
      { apply (Rmult_le_reg_l (w / spread)); [now apply Rdiv_lt_0_compat |].
        replace (w / spread * (3 / 2 * spread * w)) with (3 / 2 * w ^ 2) by (field; lra).
        rewrite Length, <- Root in Size.
        apply (Rmult_le_compat_l ((sigma * (w / spread)) ^ 2) _ _ (pow2_ge_0 _)) in Size.
        assert (Unit : (sigma * (w / spread)) ^ 2 * (root * root * (3 * r (S L)) ^ 2) = w ^ 2)
          by (unfold spread; field; lra).
        clear - Size Unit Small Hw. lra. }
      rewrite (along_split c parent best). unfold cost, spread, w in *. cbn [Sum].
      rewrite S_INR. rewrite <- Root in Before |- *. rewrite Half in Before. clear - Before Link.
      lra.
  Qed.

  Lemma every_level L :
    exists p, level L p /\ p + 2 * exp (- (u + 2 + INR L)) <= 3 * exp (- (u + 2)).
  Proof.
    induction L as [| L (p & Level & Room)]; eexists.
    - split; [apply first_level |]. simpl INR. rewrite Rplus_0_r. lra.
    - split; [apply next_level, Level |]. rewrite S_INR, <- Rplus_assoc.
      pose proof (exp_opp_next (u + 2 + INR L)). lra.
  Qed.

  (** The costs are two parts of the entropy integral, and multiples of sigma^2 m eps^2. *)
  Lemma cost_le I L : entropy_integral_le N (2 ^ 7 * sigma * eps) I ->
    cost L <= 668 * sigma ^ 2 * u + (I / eps) ^ 2 / 16.
  Proof.
    intros Integral. destruct root_spec as [Root _].
    pose proof (steps_below_integral N F best Covered Best (16 * sigma * eps)
      (2 ^ 7 * sigma * eps) I ltac:(clear - Hsigma Heps; split; nra) Integral (S L)) as Steps.
    rewrite Sum_shift in Steps. unfold cost.
    set (Y := Sum L (fun k => r (S k) / 2 * h (S k))). change (r 0 / 2 * h 0 + Y <= I) in Steps.
    assert (Hy : 0 <= Y / eps).
    { apply Rdiv_le_0_compat; [| easy]. apply Sum_nonneg. intros k _.
      apply Rmult_le_pos; [pose proof (r_positive (S k)); lra | apply sqrt_pos]. }
    assert (Hx : 0 <= sigma * h 0) by (apply Rmult_le_pos; [lra | apply sqrt_pos]).
    assert (Parts : (8 * (sigma * h 0)) ^ 2 + (Y / eps) ^ 2 <= (I / eps) ^ 2).
    { assert (Both : 8 * (sigma * h 0) + Y / eps <= I / eps).
      { apply Rle_div_r; [easy |]. refine (Rle_trans _ _ _ _ Steps). right. unfold r. simpl. field.
        lra. }
      revert Hx Hy Both. generalize (sigma * h 0) (Y / eps) (I / eps). clear. intros. nra. }
    pose proof (pow2_ge_0 (Y / eps - 72 * sigma * root * eps)) as Trade.
    assert (Tail : 0 <= sigma * INR m * eps * ((INR L + 4) * r L)).
    { pose proof (pos_INR m). pose proof (pos_INR L). pose proof (r_positive L).
      repeat apply Rmult_le_pos; lra. }
    pose proof (Rmult_le_compat_l _ _ _ (pow2_ge_0 sigma) Enough) as Unit.
    replace Y with (Y / eps * eps) at 1 by (field; lra). change (r 0) with (16 * sigma * eps).
    unfold u. rewrite <- Root in Tail, Unit |- *. revert Parts Trade Tail Unit.
    generalize (Y / eps) (I / eps) (h 0) (r L). clear. intros. lra.
  Qed.

  (** Stop at a level so fine that the remainder costs next to nothing. *)
  Theorem noise_along_class I : entropy_integral_le N (2 ^ 7 * sigma * eps) I ->
    mostly P f0 m (7 / 2 * exp (- (u + 2))) (fun data => forall f, F f ->
      along f best data <= squares f best data / 8 + 669 * sigma ^ 2 * u + (I / eps) ^ 2 / 16).
  Proof.
    intros Integral. set (loud := 2 * sigma * (u + 2 + 1) + INR m * (3 * sigma)).
    assert (Hu : 1 <= u) by exact Enough.
    assert (Loud : 0 < loud) by (unfold loud; clear - Hu Hsigma; pose proof (pos_INR m); nra).
    destruct (radius_vanishes (16 * sigma * eps) (16 * sigma * eps)
                ltac:(clear - Hsigma Heps; split; nra) (sigma ^ 2 * u / loud)) as [L Fine].
    { apply Rdiv_lt_0_compat; [apply Rmult_lt_0_compat; [apply pow_lt |] |]; lra. }
    apply Rle_div_r in Fine; [| easy].
    destruct (every_level L) as (p & (centres & _ & Cover & Level) & Room).
    set (score := noise_score (sigma := sigma) f0 sigma).
    eapply mostly_both; [exact Level | apply (mostly_one P f0 m score (u + 2 + 1)) | |].
    - apply (noise_score_moment P f0 sigma); lra.
    - pose proof (exp_opp_next (u + 2)). pose proof (exp_pos (- (u + 2 + INR L))). lra.
    - intros data Length Centres Quiet f Hf. destruct (Cover f Hf) as (c & Hc & Near).
      specialize (Centres f c Hf Hc Near). pose proof (cost_le I L Integral) as Cost.
      cbv beta in Quiet. pose proof (r_positive L) as Hr.
      assert (Rest : along f c data <= 2 * sigma * r L * total score data + 0 * total score data
                                       + INR (length data) * (3 * sigma * r L)).
      { apply total_le. intros [x y] _. unfold score, noise_score. cbn [fst snd].
        apply Rle_trans with (Rabs (y - f0 x) * r L); [| right; field; lra].
        eapply Rle_trans; [apply Rle_abs | apply Rabs_mult_le; [lra | apply Near]]. }
      apply (Rmult_le_compat_l (2 * sigma * r L)) in Quiet; [| clear - Hr Hsigma; nra].
      rewrite (along_split f c best). rewrite Length in Rest. fold r in Fine. unfold loud in Fine.
      clear - Centres Cost Quiet Rest Fine. lra.
  Qed.
End Chain.

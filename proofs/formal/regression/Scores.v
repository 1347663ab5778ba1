(** Three scores of one observation, each with E exp(score) <= 1.

    By Chernoff's bound, their sums over a sample are rarely large. While they are small, a
    function that fits the sample has a small risk: that is [basic_inequality]. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Law RealFacts Expectations.
Import ListNotations.
Open Scope R_scope.

Lemma square_le a b : Rabs a <= b -> 0 <= a ^ 2 <= b ^ 2.
Proof. intros H. apply Rabs_le_iff in H. split; nra. Qed.

Lemma square_close a b B delta : Rabs a <= 2 * B -> Rabs b <= 2 * B ->
  Rabs (a - b) <= delta -> a ^ 2 <= b ^ 2 + 4 * B * delta.
Proof. rewrite !Rabs_le_iff. intros. destruct (Rle_dec a b); nra. Qed.

Section Moments.
  Context {X : Type} {sigma : R} (P : law X sigma) (f0 : X -> R) (B : R).
  Hypothesis (Hs : 0 <= sigma) (HB : 0 < B) (Hf0 : forall x, Rabs (f0 x) <= B).

  (** The scale of one observation, the weight of the first two scores, and the noise. *)
  Let S := B + sigma.
  Let k := / (4 * S ^ 2).
  Let residual (z : X * R) := snd z - f0 (fst z).

  Lemma weight_small : 0 < k /\ k * sigma ^ 2 <= 1 / 4 /\ k * B ^ 2 <= 1 / 4.
  Proof.
    assert (0 < 4 * S ^ 2) by (unfold S; nra).
    assert (0 < k) by now apply Rinv_0_lt_compat.
    assert (k * (4 * S ^ 2) = 1) by (apply Rinv_l; lra).
    assert (sigma ^ 2 <= S ^ 2 /\ B ^ 2 <= S ^ 2) by (unfold S; split; nra).
    repeat split; nra.
  Qed.

  Lemma variance_small g : sigma ^ 2 * (2 * k * g) ^ 2 / 2 <= k * g ^ 2 / 2.
  Proof.
    destruct weight_small as (K0 & K1 & _). assert (0 <= k * g ^ 2) by nra.
    replace (sigma ^ 2 * (2 * k * g) ^ 2 / 2) with (2 * (k * sigma ^ 2) * (k * g ^ 2)) by field.
    nra.
  Qed.

  Lemma target_gap f x : Rabs (f x) <= B -> Rabs (f x - f0 x) <= 2 * B.
  Proof. specialize (Hf0 x). rewrite !Rabs_le_iff in *. lra. Qed.

  Lemma bounded_gap f : (forall x, Rabs (f x) <= B) -> bounded (fun x => (f x - f0 x) ^ 2).
  Proof.
    intros H. apply (bounded_between _ 0 ((2 * B) ^ 2)). intros x. apply square_le, target_gap, H.
  Qed.

  (** Large when a centre fits the data much better than its risk predicts. *)
  Definition centre_score (c : X -> R) (z : X * R) : R :=
    let g := c (fst z) - f0 (fst z) in k * (2 * residual z * g - g ^ 2 + risk P f0 c / 4).

  (** Large when the noise works against the comparison function. *)
  Definition comparison_score (f : X -> R) (z : X * R) : R :=
    let g := f (fst z) - f0 (fst z) in k * (- 2 * residual z * g - g ^ 2 / 2).

  (** Large when the noise is. *)
  Definition noise_score (z : X * R) : R := Rabs (residual z) / S - 3 / 2.

  (** Average over the noise first, and then over the input, where exp(-y) <= 1 - y/2. *)
  Lemma centre_moment c : (forall x, Rabs (c x) <= B) -> unit_moment P f0 (centre_score c).
  Proof.
    intros Hc h M a HM H. destruct weight_small as (K0 & K1 & K2).
    set (r := risk P f0 c). set (b := a + k * r / 4). pose proof (exp_pos b) as Hb.
    eapply Rle_trans.
    - apply (upper_le_affine _ _ (fun x => - (c x - f0 x) ^ 2) (exp b * k / 4) (exp b)).
      + now apply (bounded_upper _ _ M).
      + now apply bounded_opp, bounded_gap.
      + nra.
      + intros x. set (g := c x - f0 x). eapply Rle_trans.
        * apply (noise_moment P x _ (b - k * g ^ 2) (2 * k * g)); [now exists M |].
          intros e. eapply Rle_trans; [apply H |]. apply exp_monotone.
          unfold centre_score, residual, b, r, g. simpl. lra.
        * pose proof (variance_small g). pose proof (square_le g _ (target_gap c x (Hc x))).
          apply Rle_trans with (exp (b + - (k * g ^ 2 / 2))); [apply exp_monotone; lra |].
          rewrite exp_plus. assert (0 <= k * g ^ 2 / 2 <= 1) as Y by (split; nra).
          apply exp_opp_small in Y. nra.
    - replace (upper (design P) _) with (- r) by (unfold r, risk, lower; ring).
      replace a with (b + - (k * r / 4)) by (unfold b; ring). rewrite (exp_plus b).
      pose proof (exp_ineq1_le (- (k * r / 4))). nra.
  Qed.

  Lemma comparison_moment f : unit_moment P f0 (comparison_score f).
  Proof.
    intros h M a HM H. apply upper_le; [now apply (bounded_upper _ _ M) |].
    intros x. set (g := f x - f0 x). eapply Rle_trans.
    - apply (noise_moment P x _ (a - k * g ^ 2 / 2) (- 2 * k * g)); [now exists M |].
      intros e. eapply Rle_trans; [apply H |]. apply exp_monotone.
      unfold comparison_score, residual, g. simpl. lra.
    - apply exp_monotone. pose proof (variance_small g). lra.
  Qed.

  (** exp |e| is at most exp e + exp(-e), and each of the two has a small mean. *)
  Lemma noise_score_moment : unit_moment P f0 noise_score.
  Proof.
    intros h M a HM H. apply upper_le; [now apply (bounded_upper _ _ M) |]. intros x.
    assert (HS : 0 < S) by (unfold S; lra).
    (* The noise is sub-Gaussian, which bounds the mean of each side. *)
    set (side t e := Rmin M (exp (a - 3 / 2 + t * e))).
    assert (Side : forall t, t ^ 2 = (/ S) ^ 2 -> upper (noise P x) (side t) <= exp (a + - (1))).
    { intros t Ht. eapply Rle_trans.
      - apply (noise_moment P x _ (a - 3 / 2) t); [apply bounded_capped | intros; apply Rmin_r].
      - apply exp_monotone. rewrite Ht. destruct weight_small as (_ & K & _).
        replace ((/ S) ^ 2) with (4 * k) by (unfold k; field; lra). lra. }
    eapply Rle_trans.
    - (* Pointwise, h lies below the side that has the sign of e. *)
      apply (upper_le_add _ _ (side (/ S)) (side (- / S))); try apply bounded_capped;
        [now exists M |].
      intros e. specialize (H x e). specialize (HM x e). apply Rabs_le_iff in HM.
      unfold noise_score, residual in H. simpl in H.
      replace (f0 x + e - f0 x) with e in H by ring.
      assert (Pos : forall t, 0 <= side t e).
      { intros t. apply Rmin_glb; [lra | left; apply exp_pos]. }
      pose proof (Pos (/ S)). pose proof (Pos (- / S)).
      unfold Rabs in H. destruct Rcase_abs.
      + enough (h x e <= side (- / S) e) by lra. apply Rmin_glb; [lra |].
        eapply Rle_trans; [apply H | apply exp_monotone; lra].
      + enough (h x e <= side (/ S) e) by lra. apply Rmin_glb; [lra |].
        eapply Rle_trans; [apply H | apply exp_monotone; lra].
    - (* The two means add up to 2 exp (a - 1) <= exp a. *)
      pose proof (Side (/ S) eq_refl). pose proof (Side (- / S) ltac:(ring)).
      rewrite exp_plus in *. pose proof (exp_opp_small 1 ltac:(lra)). pose proof (exp_pos a). nra.
  Qed.

  (** Functions that are close have close risks. *)
  Lemma risk_close f c delta : (forall x, Rabs (f x) <= B) -> (forall x, Rabs (c x) <= B) ->
    (forall x, Rabs (f x - c x) <= delta) -> risk P f0 f <= risk P f0 c + 4 * B * delta.
  Proof.
    intros Hf Hc H. unfold risk, lower.
    enough (upper (design P) (fun x => - (c x - f0 x) ^ 2)
            <= 1 * upper (design P) (fun x => - (f x - f0 x) ^ 2) + 4 * B * delta) by lra.
    apply upper_le_affine; try (now apply bounded_opp, bounded_gap); [lra |]. intros x.
    enough ((f x - f0 x) ^ 2 <= (c x - f0 x) ^ 2 + 4 * B * delta) by lra.
    apply square_close; try now apply target_gap.
    now replace (f x - f0 x - (c x - f0 x)) with (f x - c x) by ring.
  Qed.

  (** The basic inequality: the risk of a centre near [f], against the three
      scores and the excess loss of [f] over [g]. *)
  Lemma basic_inequality f c g A delta :
    (forall x, Rabs (f x) <= B) -> (forall x, Rabs (c x) <= B) ->
    (forall x, Rabs (f x - c x) <= delta) -> (forall x, Rabs (g x - f0 x) <= A) ->
    forall l, INR (length l) * (risk P f0 c / 4 - 3 / 2 * A ^ 2 - (4 * B + 3 * S) * delta)
      <= 4 * S ^ 2 * (total (centre_score c) l + total (comparison_score g) l)
         + 2 * delta * S * total noise_score l
         + total (fun z => (f (fst z) - snd z) ^ 2) l
         - total (fun z => (g (fst z) - snd z) ^ 2) l.
  Proof.
    intros Hf Hc Hd Hg. assert (HS : 0 < S) by (unfold S; lra).
    induction l as [| [x y] l IH]; [simpl; lra |].
    change (length ((x, y) :: l)) with (Datatypes.S (length l)). rewrite S_INR.
    cbn [total fst snd]. set (e := y - f0 x).
    assert (4 * S ^ 2 * centre_score c (x, y)
            = 2 * e * (c x - f0 x) - (c x - f0 x) ^ 2 + risk P f0 c / 4)
      by (unfold centre_score, residual, k, e; simpl; field; lra).
    assert (4 * S ^ 2 * comparison_score g (x, y) = - 2 * e * (g x - f0 x) - (g x - f0 x) ^ 2 / 2)
      by (unfold comparison_score, residual, k, e; simpl; field; lra).
    assert (2 * delta * S * noise_score (x, y) = 2 * delta * Rabs e - 3 * S * delta)
      by (unfold noise_score, residual, e; simpl; field; lra).
    pose proof (square_le _ _ (Hg x)). specialize (Hd x). apply Rabs_le_iff in Hd.
    assert ((c x - f0 x) ^ 2 <= (f x - f0 x) ^ 2 + 4 * B * delta).
    { apply square_close; try now apply target_gap. apply Rabs_le_iff; lra. }
    assert (e * (f x - c x) <= delta * Rabs e) by (unfold Rabs; destruct Rcase_abs; nra).
    unfold e in *. lra.
  Qed.
End Moments.

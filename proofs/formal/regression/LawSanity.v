(** The axioms of a law can be met, and the notions built on them take their usual values. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Rate Proposition2 RealFacts Expectations.
Import ListNotations.
Open Scope R_scope.

(** * Two equally likely inputs, and noise of -1 or 1 *)

(** The values a and b, each with chance 1/2. *)
Definition coin {T : Type} (a b : T) : expectation T.
Proof.
  refine {| upper f := (f a + f b) / 2 |}; try (intros; lra).
  intros f g _ _ H. pose proof (H a). pose proof (H b). lra.
Defined.

(** The parameter 2 is not the least possible, which is 1. *)
Lemma rademacher_sub_gaussian : sub_gaussian 2 (coin (-1) 1).
Proof.
  intros t cap. cbn [upper coin].
  replace (t * -1) with (- t) by ring. replace (t * 1) with t by ring.
  replace (2 ^ 2 * t ^ 2 / 2) with (2 * t ^ 2) by field.
  pose proof (Rmin_r cap (exp t)). pose proof (Rmin_r cap (exp (- t))).
  enough (exp t + exp (- t) <= 2 * exp (2 * t ^ 2)) by lra.
  destruct (Rle_dec (t ^ 2) (1 / 4)) as [Small | Large].
  - pose proof (exp_ineq1_le t). pose proof (exp_ineq1_le (- t)).
    pose proof (exp_ineq1_le (2 * t ^ 2)). pose proof (exp_opp_mul t).
    pose proof (exp_pos t). pose proof (exp_pos (- t)).
    assert (- 1 <= t <= 1) by (split; nra).
    assert (exp t * (1 - t) <= 1) by nra. assert (exp (- t) * (1 + t) <= 1) by nra.
    assert ((exp t + exp (- t)) * (1 - t ^ 2) <= 2) by nra.
    assert (0 <= t ^ 2) by nra.
    enough (exp t + exp (- t) <= 2 * (1 + 2 * t ^ 2)) by lra.
    set (q := t ^ 2) in *. apply (Rmult_le_reg_r (1 - q)); nra.
  - assert (t <= 2 * t ^ 2 /\ - t <= 2 * t ^ 2) as [A B] by (split; nra).
    apply exp_monotone in A, B. lra.
Qed.

Definition coin_law {X : Type} (a b : X) : law X 2 :=
  {| design := coin a b; noise _ := coin (-1) 1;
     noise_sub_gaussian _ := rademacher_sub_gaussian |}.

(** No noise at all is a law with sigma = 0. *)
Lemma silence_sub_gaussian : sub_gaussian 0 (coin 0 0).
Proof.
  intros t cap. cbn [upper coin]. replace (0 ^ 2 * t ^ 2 / 2) with (t * 0) by field.
  pose proof (Rmin_r cap (exp (t * 0))). lra.
Qed.

(** Biased noise is not a law, for any sigma. *)
Lemma bias_not_sub_gaussian sigma : ~ sub_gaussian sigma (coin 1 1).
Proof.
  intros H. set (t := / (1 + sigma ^ 2)). specialize (H t (exp (t * 1))).
  cbn [upper coin] in H. rewrite Rmin_left in H by lra.
  assert (0 < t) by (apply Rinv_0_lt_compat; nra).
  assert (t * (1 + sigma ^ 2) = 1) by (apply Rinv_l; nra).
  assert (K : sigma ^ 2 * t ^ 2 / 2 < t * 1) by nra. apply exp_increasing in K. lra.
Qed.

(** The risk is the usual mean squared error. *)
Lemma coin_risk {X} (a b : X) f0 f :
  risk (coin_law a b) f0 f = ((f a - f0 a) ^ 2 + (f b - f0 b) ^ 2) / 2.
Proof. unfold risk, lower. simpl. field. Qed.

(** * Least squares can fail, and can succeed

    The target is 0 and the class holds the constants 0 and 1.  Of two samples, least
    squares prefers 1 exactly when both noises are 1.  That has probability 1/4. *)

Definition zero_or_one {X : Type} (f : X -> R) : Prop := f = (fun _ => 0) \/ f = (fun _ => 1).

(** When least squares prefers the constant 1. *)
Lemma wrong_choice {X} (a b x x' : X) y y' :
  (exists f, least_squares zero_or_one 0 [(x, y); (x', y')] f /\
             risk (coin_law a b) (fun _ => 0) f > 1 / 2) <-> 1 <= y + y'.
Proof.
  split.
  - intros (f & [[-> | ->] Min] & Risk); rewrite coin_risk in Risk; [lra |].
    specialize (Min _ (or_introl eq_refl)). unfold loss in Min. simpl in Min. lra.
  - intros H. exists (fun _ => 1). rewrite coin_risk. split; [split; [now right |] | lra].
    intros g [-> | ->]; unfold loss; simpl; lra.
Qed.

Theorem failure_is_possible {X} (a b : X) :
  failure_probability (coin_law a b) (fun _ => 0) 2 zero_or_one 0 (1 / 2) = 1 / 4.
Proof.
  unfold failure_probability, probability. cbn [over_samples upper design noise coin coin_law].
  repeat match goal with |- context [indicator ?A] =>
    first [ rewrite (indicator_true A) by (apply wrong_choice; lra)
          | rewrite (indicator_false A) by (rewrite wrong_choice; lra) ] end.
  lra.
Qed.

(** That class meets the hypotheses of Proposition 2, with N = 2 at every radius. *)
Theorem oracle_setting_is_possible {X} (a b : X) :
  oracle_setting (coin_law a b) (fun _ => 0) zero_or_one (fun _ => 0) (fun _ => 2%nat)
    0 1 (256 * root_entropy (fun _ => 2%nat) 0) 1 1.
Proof.
  refine (conj _ (conj _ (conj _ (conj _ (conj _ (conj _ _)))))).
  - simpl. lra.
  - apply bounded_const.
  - intros f [-> | ->] x; apply Rabs_le; lra.
  - now left.
  - rewrite upper_const. apply indicator_false. rewrite Rminus_0_r, Rabs_R0. lra.
  - split; [| easy]. intros r Hr. exists [fun _ => 0; fun _ => 1]. split; [easy |].
    intros f Hf. exists f. split; [destruct Hf; simpl; auto | intros x; apply Rabs_le; lra].
  - intros r Hr. set (h := root_entropy _ 0). exists ((2 ^ 7 * 2 * 1 - r) * h).
    split; [apply (is_RInt_const r _ h) |]. assert (0 <= h) by apply sqrt_pos. nra.
Qed.

(** * A bound on every near-minimiser is a bound on something *)

Lemma loss_nonnegative {X} (data : sample X) f : 0 <= loss data f.
Proof.
  unfold loss. apply Rmult_le_pos.
  - induction data as [| z l IH]; cbn [total]; [lra |].
    pose proof (pow2_ge_0 (f (fst z) - snd z)). lra.
  - destruct data; [simpl; rewrite Rinv_0; lra |].
    left. apply Rinv_0_lt_compat, lt_0_INR. simpl. lia.
Qed.

(** Each function that is no near-minimiser can be improved by the slack, but not for ever. *)
Theorem near_minimiser_exists {X} (F : (X -> R) -> Prop) slack data :
  (exists f, F f) -> 0 < slack -> exists f, least_squares F slack data f.
Proof.
  intros [f Ff] Hs. set (q := loss data f / slack). set (k := Z.to_nat (up q)).
  assert (Above : loss data f / slack < INR k).
  { eapply Rlt_le_trans; [apply (archimed q) |]. rewrite INR_IZR_INZ. apply IZR_le. lia. }
  assert (Hk : loss data f < INR k * slack).
  { replace (loss data f) with (loss data f / slack * slack) by (field; lra). nra. }
  clearbody k. clear Above q. revert f Ff Hk. induction k; intros f Ff Hk.
  - pose proof (loss_nonnegative data f). simpl in Hk. lra.
  - destruct (classic (exists g, F g /\ loss data f > loss data g + slack)) as [(g & Fg & H) | H].
    + apply (IHk g Fg). rewrite S_INR in Hk. lra.
    + exists f. split; auto. intros g Fg. apply Rnot_gt_le. intros K. apply H. eauto.
Qed.

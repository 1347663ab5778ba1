(** The oracle inequality, by Chernoff's bound and a union bound over one cover.

    This is not the paper's Proposition 2, nor our repair of it: there is no entropy integral,
    and the constants differ. It needs neither Lemma 21, 22 nor 23. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Law Rate RealFacts Expectations Scores Truncation.
Import ListNotations.
Open Scope R_scope.

Section Oracle.
  Context {X : Type} {sigma : R} (P : law X sigma) (f0 : X -> R) (B : R).
  Hypotheses (Hsigma : 0 <= sigma) (HB : 0 < B) (Hf0 : forall x, Rabs (f0 x) <= B).

  (** The function [g], which is within A of the target, is what a fit is compared with. *)
  Variables (g : X -> R) (A : R).
  Hypothesis Hg : forall x, Rabs (g x - f0 x) <= A.

  Let S := B + sigma.

  (** While the three sums are below t, a good fit near the centre has a small risk. *)
  Lemma risk_of_small_scores f c r slack t data : 0 <= t -> 0 <= r <= 2 * B -> data <> [] ->
    (forall x, Rabs (f x) <= B) -> (forall x, Rabs (c x) <= B) ->
    (forall x, Rabs (f x - c x) <= r) ->
    total (noise_score (sigma := sigma) f0 B) data < t ->
    total (comparison_score (sigma := sigma) f0 B g) data < t ->
    total (centre_score P f0 B c) data < t ->
    loss data f <= loss data g + slack ->
    risk P f0 f <= 6 * A ^ 2 + 4 * slack + 32 * S * r + 48 * S ^ 2 * t / INR (length data).
  Proof.
    intros Ht Hr Data Hf Hc Near Noise%Rlt_le Comparison%Rlt_le Centre%Rlt_le Fit.
    pose proof (risk_close P f0 B Hf0 f c r Hf Hc Near) as Close.
    pose proof (basic_inequality P f0 B Hsigma HB Hf0 f c g A r Hf Hc Near Hg data) as Basic.
    assert (Hm : 0 < INR (length data)) by (apply lt_0_INR; destruct data; [easy | simpl; lia]).
    unfold loss in Fit. fold S in Basic. set (m := INR (length data)) in *.
    set (Lf := total (fun z => (f (fst z) - snd z) ^ 2) data) in *.
    set (Lg := total (fun z => (g (fst z) - snd z) ^ 2) data) in *.
    assert (Excess : Lf - Lg <= slack * m).
    { replace (Lf - Lg) with ((Lf / m - Lg / m) * m) by (field; lra). nra. }
    assert (HS : B <= S) by (unfold S; lra). assert (Square : 0 <= S ^ 2) by nra.
    assert (Radius : 0 <= r * S <= 2 * S ^ 2) by (split; nra). assert (B * r <= S * r) by nra.
    enough (risk P f0 c / 4 - 3 / 2 * A ^ 2 - (4 * B + 3 * S) * r <= 12 * S ^ 2 * t / m + slack)
      by lra.
    apply (Rmult_le_reg_l m); [easy |].
    replace (m * (12 * S ^ 2 * t / m + slack)) with (12 * S ^ 2 * t + slack * m) by (field; lra).
    apply (Rmult_le_compat_l _ _ _ Square) in Comparison, Centre.
    apply (Rmult_le_compat_l _ _ _ (proj1 Radius)) in Noise.
    pose proof (Rmult_le_compat_r t _ _ Ht (proj2 Radius)). lra.
  Qed.

  Variables (F : (X -> R) -> Prop) (centres : list (X -> R)) (delta : R).
  Hypotheses (Hdelta : 0 <= delta) (HF : forall f, F f -> forall x, Rabs (f x) <= B).
  Hypothesis Cover : covers centres delta F.

  Let cut (c : X -> R) (x : X) := truncate B (c x).

  (** One score for the noise, one for [g], and one for each truncated centre. *)
  Let scores := noise_score (sigma := sigma) f0 B :: comparison_score (sigma := sigma) f0 B g
                :: map (fun c => centre_score P f0 B (cut c)) centres.

  Let cut_bounded c x : Rabs (cut c x) <= B.
  Proof. apply truncate_bounded. lra. Qed.

  Lemma scores_rarely_large m u :
    probability P f0 m (fun data =>
      exists W, In W scores /\ ln (INR (length centres) + 2) + u <= total W data) <= exp (- u).
  Proof.
    eapply Rle_trans; [apply chernoff_union |].
    - intros W [<- | [<- | (c & <- & _)%in_map_iff]].
      + now apply noise_score_moment.
      + now apply comparison_moment.
      + now apply centre_moment.
    - pose proof (pos_INR (length centres)). unfold scores. cbn [length].
      rewrite !S_INR, map_length, Ropp_plus_distr, exp_plus, exp_Ropp, exp_ln by lra.
      right. field. lra.
  Qed.

  (** Every member of the class that fits the sample about as well as [g] has a small risk. *)
  Theorem comparison_inequality slack u m : 0 <= u -> (1 <= m)%nat ->
    probability P f0 m (fun data => exists f, F f /\ loss data f <= loss data g + slack /\
      risk P f0 f > 6 * A ^ 2 + 4 * slack + 32 * S * delta
                    + 48 * S ^ 2 * (ln (INR (length centres) + 2) + u) / INR m)
    <= exp (- u).
  Proof.
    (* By Chernoff's bound, all the scores are small but for a chance of exp (-u). Suppose they
       are. *)
    intros Hu Hm. eapply Rle_trans; [| apply (scores_rarely_large m)].
    apply probability_mono. intros data <- (f & Member & Fit & Risk).
    set (t := ln (INR (length centres) + 2) + u) in *. apply NNPP. intros None.
    assert (Small : forall W, In W scores -> total W data < t).
    { intros W HW. apply Rnot_le_lt. intros Large. apply None. eauto. }
    (* Take the centre near f, truncated to [-B, B], which moves it no further from f. *)
    destruct (Cover f Member) as (c & Centre & Near). set (r := Rmin delta (2 * B)).
    assert (Hr : 0 <= r <= 2 * B /\ r <= delta) by (unfold r; real_cases; lra).
    assert (S * r <= S * delta) by (unfold S; nra).
    enough (risk P f0 f <= 6 * A ^ 2 + 4 * slack + 32 * S * r + 48 * S ^ 2 * t / INR (length data))
      by lra.
    (* Its score, and two others, then bound the risk of f. *)
    apply (risk_of_small_scores f (cut c)); auto; try apply Small.
    - pose proof (pos_INR (length centres)). pose proof (ln_nonneg (INR (length centres) + 2)).
      unfold t. lra.
    - easy.
    - now intros ->.
    - intros x. apply Rmin_glb.
      + specialize (Near x). rewrite Rabs_minus_sym in *.
        now apply (Rle_trans _ _ _ (truncate_nearer_target B _ _ (HF f Member x))).
      + pose proof (HF f Member x). pose proof (cut_bounded c x). rewrite Rabs_le_iff in *. lra.
    - now left.
    - right. now left.
    - do 2 right. now apply (in_map (fun c => centre_score P f0 B (cut c))).
  Qed.
End Oracle.

Theorem oracle_inequality_proved : oracle_inequality.
Proof.
  intros X sigma B P f0 F centres A delta slack u m Hsigma HB Hdelta Hu Hm Hf0 HF
    (g & Member & Hg) Cover.
  eapply Rle_trans; [| now apply (comparison_inequality P f0 B Hsigma HB Hf0 g A Hg F centres delta
                                    Hdelta HF Cover slack u m)].
  apply probability_mono. intros data _ (f & [Hf Least] & Risk). exists f. auto.
Qed.

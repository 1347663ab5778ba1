(** Proposition 2, repaired, with the paper's two halves and its constants.

    The halves are proved by Chernoff's bound alone. So this vouches for the repaired statement,
    and not for the paper's route through Lemmas 21 to 23. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Law Rate Proposition2.
From Lemmaformer Require Import RealFacts Expectations Scores Truncation Mostly NoiseChain.
Import ListNotations.
Open Scope R_scope.

Lemma some_samples m eps : 1 <= INR m * eps ^ 2 -> 0 < INR m.
Proof. intros H. destruct (pos_INR m) as [Positive | Zero]; [easy | rewrite <- Zero in H; lra]. Qed.

Lemma bounded_square_gap {X} (f g : X -> R) :
  bounded f -> bounded g -> bounded (fun x => (f x - g x) ^ 2).
Proof.
  intros Bf Bg. destruct (bounded_add _ _ Bf (bounded_opp g Bg)) as [M HM].
  apply (bounded_between _ 0 (M ^ 2)). intros x. apply square_le, HM.
Qed.

(** * From the sample to the law *)

Theorem proposition_2_design_holds : proposition_2_design.
Proof.
  intros X sigma P f0 F best N A B I eps m
    ((_ & HB & Heps & Enough) & _ & Class & Best & _ & Covered & _) v.
  pose proof (some_samples m eps Enough) as Hm.
  pose proof (some_centre N F best Covered Best eps Heps) as HN.
  destruct (proj1 Covered eps Heps) as (centres & Few%le_INR & Cover).
  (* For each truncated centre, the squared gap to [best] is rarely below half of its mean. *)
  set (y c x := / (4 * B ^ 2) * (truncate B (c x) - best x) ^ 2).
  assert (Scale : 0 < 4 * B ^ 2) by (clear - HB; nra).
  assert (Range : forall c x, 0 <= y c x <= 1).
  { intros c x. pose proof (Rinv_0_lt_compat _ Scale) as Inverse.
    pose proof (square_le _ _ (target_gap best B (Class best Best) (fun x => truncate B (c x)) x
                                 (truncate_bounded B _ (Rlt_le _ _ HB)))) as Square.
    rewrite <- (Rinv_l (4 * B ^ 2)) by lra. unfold y.
    split; [apply Rmult_le_pos | apply Rmult_le_compat_l]; lra. }
  eapply mostly_never.
  { apply (mostly_all P f0 m centres (fun c z => lower (design P) (y c) / 2 - y c (fst z))
      (ln (INR (N eps)))).
    - rewrite exp_ln; lra.
    - intros c. now apply shortfall_moment. }
  intros data Length Small (f & Hf & Far). destruct (Cover f Hf) as (c & Hc & Near).
  specialize (Small c Hc). cbv beta in Small. set (mean := lower (design P) (y c)) in *.
  assert (Close : forall x, (truncate B (c x) - f x) ^ 2 <= eps ^ 2).
  { intros x. apply pow_maj_Rabs. specialize (Near x). rewrite Rabs_minus_sym in Near.
    exact (Rle_trans _ _ _ (truncate_nearer_target B _ _ (Class f Hf x)) Near). }
  assert (Gap : forall x, (truncate B (c x) - best x) ^ 2 = 4 * B ^ 2 * y c x)
    by (intros; unfold y; field; lra).
  (* The member is within eps of its centre, both under the law and on the sample. *)
  assert (Law : 1 / 2 * risk P best f + - eps ^ 2 <= 4 * B ^ 2 * mean).
  { pose proof (bounded_between _ 0 1 (Range c)). unfold mean.
    rewrite <- lower_scale by (auto; lra).
    apply lower_le_affine; auto with bounded; [apply bounded_square_gap; exists B; auto | lra |].
    intros x. rewrite <- Gap. specialize (Close x).
    pose proof (pow2_ge_0 (2 * truncate B (c x) - f x - best x)). lra. }
  assert (Sample : total (fun _ => 0) data
    <= 4 * B ^ 2 * total (fun z => mean / 2 - y c (fst z)) data + 2 * squares f best data
       + INR (length data) * (2 * eps ^ 2 - 2 * B ^ 2 * mean)).
  { apply total_le. intros [x e] _. cbn [fst]. specialize (Close x). specialize (Gap x).
    pose proof (pow2_ge_0 (truncate B (c x) - 2 * f x + best x)). lra. }
  pose proof (proj1 (term_le_total (fun _ => 0) data (fun _ => Rle_refl 0))) as Zero.
  apply (Rmult_le_compat_l _ _ _ (Rlt_le _ _ Scale)) in Small.
  apply (Rmult_le_compat_l _ _ _ (Rlt_le _ _ Hm)) in Law. apply (Rmult_lt_compat_l _ _ _ Hm) in Far.
  assert (Level : 0 <= B ^ 2 * (INR m * eps ^ 2 + ln (INR (N eps))))
    by (pose proof (ln_nonneg _ HN); apply Rmult_le_pos; lra).
  assert (Hv : INR m * v = 112 / 3 * B ^ 2 * (INR m * eps ^ 2 + ln (INR (N eps))))
    by (unfold v; field; lra).
  assert (Squares : INR m * sample_distance data f best = squares f best data)
    by (unfold sample_distance, squares; rewrite Length; field; lra).
  rewrite Length in Sample. clearbody v mean. clear - Small Law Far Sample Zero Level Hv Squares.
  lra.
Qed.

(** * On the sample *)

(** A function that fits as well as [best] is near it, unless the noise points along the gap. *)
Lemma fit_forces_alignment {X} (f0 f best : X -> R) A data :
  (forall z, In z data -> ~ Rabs (best (fst z) - f0 (fst z)) > A) ->
  squares f best data <= 4 * INR (length data) * A ^ 2 + 4 * along f0 f best data
    + 2 * (total (fun z => (f (fst z) - snd z) ^ 2) data
        - total (fun z => (best (fst z) - snd z) ^ 2) data).
Proof.
  unfold squares, along. induction data as [| [x y] data IH]; intros Near; [simpl; lra |].
  specialize (IH (fun z Hz => Near z (or_intror Hz))).
  pose proof (square_le _ _ (Rnot_gt_le _ _ (Near (x, y) (or_introl eq_refl)))) as Square.
  cbn [total length fst snd] in *. rewrite S_INR. pose proof (pow2_ge_0 (f x + best x - 2 * f0 x)).
  lra.
Qed.

Lemma chances_add_up u : 7 / 2 * exp (- (u + 2)) + exp (- (u + 2 + 1)) <= exp (- u).
Proof.
  pose proof (exp_opp_next u). pose proof (exp_opp_next (u + 1)) as Second.
  replace (u + 1 + 1) with (u + 2) in Second by ring. pose proof (exp_opp_next (u + 2)). lra.
Qed.

Theorem proposition_2_noise_holds : proposition_2_noise.
Proof.
  intros X sigma P f0 F best N A B I eps m
    ((Hsigma & _ & Heps & Enough) & _ & _ & Best & Null & Covered & Integral).
  pose proof (some_samples m eps Enough) as Hm. set (u := INR m * eps ^ 2) in *.
  apply (mostly_never P f0 m _ _ _ (mostly_both P f0 m _ _ (exp (- u)) _ _ (fun data => _ /\ _)
    (noise_along_class P f0 F best N eps m Hsigma Heps Enough Covered Best I Integral)
    (mostly_avoids P f0 m _ (u + 2 + 1) ltac:(lra) Null) (chances_add_up u)
      (fun _ _ => @conj _ _))).
  intros data Length [Along Near] (f & Hf & Fit & Far). specialize (Along f Hf).
  pose proof (fit_forces_alignment f0 f best A data Near) as Basic.
  unfold loss, sample_distance in *. fold (squares f best) in Far. rewrite Length in *.
  apply Rmult_le_reg_r in Fit; [| now apply Rinv_0_lt_compat].
  apply (Rmult_lt_compat_l _ _ _ Hm) in Far.
  replace (INR m * (squares f best data / INR m)) with (squares f best data) in Far by (field; lra).
  assert (Last : INR m * (I ^ 2 / (2 * INR m * eps ^ 2)) = (I / eps) ^ 2 / 2) by (field; lra).
  assert (Signs : 0 <= INR m * A ^ 2 /\ 0 <= INR m * (sigma * eps) ^ 2)
    by (split; apply Rmult_le_pos; auto using pow2_ge_0, pos_INR).
  clear - Along Basic Fit Far Last Signs. lra.
Qed.

(** * Adding up *)

Lemma risk_through_best {X sigma} (P : law X sigma) f0 best f A :
  bounded f0 -> bounded best -> bounded f ->
  upper (design P) (fun x => indicator (Rabs (best x - f0 x) > A)) = 0 ->
  risk P f0 f <= 2 * risk P best f + 2 * A ^ 2.
Proof.
  intros B0 Bbest Bf Null. destruct (bounded_square_gap best f0 Bbest B0) as [M HM].
  pose proof (bounded_square_gap f f0 Bf B0). pose proof (bounded_square_gap f best Bf Bbest).
  set (bad x := indicator (Rabs (best x - f0 x) > A)) in *.
  assert (bounded bad) by apply bounded_indicator.
  (* On the null set the gap between [best] and the target is at most M. *)
  assert (Split : upper (design P) (fun x => - (f x - best x) ^ 2)
    <= upper (design P) (fun x => 1 / 2 * - (f x - f0 x) ^ 2 + A ^ 2)
      + upper (design P) (fun x => Rabs M * bad x)).
  { apply upper_le_add; auto with bounded. intros x.
    pose proof (pow2_ge_0 (f x - 2 * best x + f0 x)).
    unfold bad. destruct (Rle_dec (Rabs (best x - f0 x)) A) as [Near | Far].
    - rewrite indicator_false by lra. pose proof (square_le _ _ Near). lra.
    - rewrite indicator_true by lra. specialize (HM x). apply Rabs_le_iff in HM.
      pose proof (Rle_abs M). pose proof (pow2_ge_0 A). lra. }
  rewrite upper_scale, Null in Split by auto using Rabs_pos.
  assert (upper (design P) (fun x => 1 / 2 * - (f x - f0 x) ^ 2 + A ^ 2)
          <= 1 / 2 * upper (design P) (fun x => - (f x - f0 x) ^ 2) + A ^ 2)
    by (apply upper_le_affine; auto using Rle_refl with bounded; lra).
  unfold risk, lower. lra.
Qed.

Theorem proposition_2_holds : proposition_2.
Proof.
  intros X sigma P f0 F best N A B I eps m Setting.
  pose proof (proposition_2_design_holds _ _ _ _ _ _ _ _ _ _ _ _ Setting) as Design.
  pose proof (proposition_2_noise_holds _ _ _ _ _ _ _ _ _ _ _ _ Setting) as Noise.
  destruct Setting as ((_ & _ & Heps & Hm%some_samples) & Target & Class & Best & Null & _).
  cbv zeta in Design.
  eapply Rle_trans; [| eapply Rle_trans; [apply (Rplus_le_compat _ _ _ _ Design Noise) | lra]].
  apply probability_or. intros data _ (f & [Hf Least] & Far). specialize (Least best Best).
  pose proof (risk_through_best P f0 best f A Target (ex_intro _ B (Class best Best))
                (ex_intro _ B (Class f Hf)) Null) as Triangle.
  destruct (Rle_dec (sample_distance data f best)
              (9 * A ^ 2 + 2 ^ 13 * sigma ^ 2 * eps ^ 2 + I ^ 2 / (2 * INR m * eps ^ 2)))
                as [Near | Apart].
  - left. exists f. split; [easy |].
    replace (112 * B ^ 2 * _ / _)
      with (112 / 3 * B ^ 2 * eps ^ 2 + 896 * B ^ 2 * ln (INR (N eps)) / (3 * INR m) / 8)
        by (field; lra).
    replace (8 / (INR m * eps ^ 2) * I ^ 2) with (16 * (I ^ 2 / (2 * INR m * eps ^ 2))) in Far
      by (field; lra).
    clear - Far Near Triangle. lra.
  - right. exists f. split; [easy |]. split; lra.
Qed.

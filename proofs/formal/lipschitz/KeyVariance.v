(** Attention is 1-Lipschitz in the query if its keys do not vary much.

    Along a segment of queries, the output's slope is 1 less η times a covariance of the keys
    under the attention weights. The mean value theorem does the rest. Lemma 2 of the slides
    and the step-size rule both follow from this. *)

From Coq Require Import Reals List Lra Psatz.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Lipschitz Sums Dot Means.
Open Scope R_scope.

(** The average of g under weights in proportion to e^(s y). *)
Definition weighted (mu : context) (s g : vec -> R) : R :=
  mean mu (fun y => exp (s y) * g y) / mean mu (fun y => exp (s y)).

Definition covariance (mu : context) (s k l : vec -> R) : R :=
  weighted mu s (fun y => k y * l y) - weighted mu s k * weighted mu s l.

Lemma weighted_ext mu s s' g : (forall y, s y = s' y) -> weighted mu s g = weighted mu s' g.
Proof. intros H. unfold weighted. f_equal; apply mean_ext; intros; now rewrite H. Qed.

(** A component of the weighted average of the keys is the weighted average of that component. *)
Lemma weighted_dot m mu s u (key : vec -> vec) :
  dot m u (fun i => weighted mu s (fun y => key y i)) = weighted mu s (fun y => dot m u (key y)).
Proof.
  unfold weighted, dot, Rdiv.
  rewrite (mean_ext mu (fun y => _ * Sum m _) (fun y =>
    Sum m (fun i => u i * (exp (s y) * key y i))))
    by (intros; rewrite <- Sum_scale; apply Sum_ext; intros; ring).
  rewrite mean_Sum, <- Sum_scale_right. apply Sum_ext. intros. rewrite (mean_scale mu (u i)). ring.
Qed.

Lemma attend_shadow m A eta mu x u : dot m u (attend m A eta mu x) =
  dot m u x - eta * weighted mu (fun y => dot m x (times m A y)) (fun y => dot m u (times m A y)).
Proof. now rewrite <- weighted_dot, <- dot_scale_right, <- dot_minus_right. Qed.

Lemma mean_derivative mu (g g' : R -> vec -> R) t :
  (forall y, is_derive (fun t => g t y) t (g' t y)) ->
  derivable_pt_lim (fun t => mean mu (g t)) t (mean mu (g' t)).
Proof.
  intros H. unfold mean. induction mu; simpl; [apply derivable_pt_lim_const|].
  apply derivable_pt_lim_plus; auto. apply derivable_pt_lim_scal, is_derive_Reals, H.
Qed.

(** A slope above L in size gives a pair of points that is stretched by more than L. *)
Lemma steep_somewhere f l L : derivable_pt_lim f 0 l -> L < Rabs l ->
  exists h, L * Rabs h < Rabs (f h - f 0).
Proof.
  intros slope steep. destruct (slope (Rabs l - L)) as [[delta small] near]; [lra|]. simpl in near.
  specialize (near (delta / 2) ltac:(lra) ltac:(split_Rabs; lra)). rewrite Rplus_0_l in near.
  exists (delta / 2). set (q := _ / (delta / 2)) in near.
  replace (f _ - f 0) with (q * (delta / 2)) by (unfold q; field; lra).
  rewrite Rabs_mult. apply Rmult_lt_compat_r; split_Rabs; lra.
Qed.

Section Context.
  Variables (Omega : vec -> Prop) (mu : context).
  Hypothesis Hmu : context_on Omega mu.

  (** Tilting the scores by t l moves an average at the rate of its covariance with l. *)
  Lemma weighted_derivative s k l t : derivable_pt_lim
    (fun t => weighted mu (fun y => s y + t * l y) k) t
      (covariance mu (fun y => s y + t * l y) k l).
  Proof.
    pose proof (mean_exp_pos Omega mu Hmu (fun y => s y + t * l y)) as positive.
    set (e := fun t y => exp (s y + t * l y)).
    replace (covariance _ _ _ _) with ((mean mu (fun y => e t y * (k y * l y)) * mean mu (e t)
      - mean mu (fun y => e t y * l y) * mean mu (fun y => e t y * k y)) / (mean mu (e t))²)
      by (unfold covariance, weighted, Rsqr, e; field; lra).
    apply (derivable_pt_lim_div (fun t => mean mu (fun y => e t y * k y)) (fun t => mean mu (e t))).
    - apply (mean_derivative mu (fun t y => e t y * k y) (fun t y => e t y * (k y * l y))).
      intros. unfold e. auto_derive; [easy | ring].
    - apply (mean_derivative mu e (fun t y => e t y * l y)). intros. unfold e.
      auto_derive; [easy | ring].
    - now apply Rgt_not_eq.
  Qed.

  (** Averages are linear and monotone. *)
  Lemma weighted_le s f g h a b c q : (forall y, Omega y -> a * f y + b * g y + c * h y <= q) ->
    a * weighted mu s f + b * weighted mu s g + c * weighted mu s h <= q.
  Proof.
    intros H. pose proof (mean_exp_pos Omega mu Hmu s) as positive.
    apply (Rmult_le_reg_r _ _ _ positive). unfold weighted.
    apply Rle_trans with
      (mean mu (fun y => a * (exp (s y) * f y) + b * (exp (s y) * g y) + c * (exp (s y) * h y))).
    - rewrite !mean_plus, (mean_scale mu a), (mean_scale mu b), (mean_scale mu c). right. field.
      lra.
    - rewrite <- mean_scale. apply (mean_le Omega); [easy|]. intros y Hy%H.
      pose proof (exp_pos (s y)). nra.
  Qed.

  (** -4 Cov(k, l) is at most the average of (l - k - c)², whatever c is. *)
  Lemma covariance_bound s k l c eta q :
    0 <= eta -> (forall y, Omega y -> eta * (l y - k y - c) ^ 2 <= q) ->
    - 4 * eta * covariance mu s k l <= q.
  Proof.
    intros Heta H. unfold covariance. set (K := weighted mu s k). set (L := weighted mu s l).
    set (a := K + L + c).
    assert (B : 2 * eta * a * K + 2 * eta * (a - 2 * c) * L + -4 * eta * weighted mu s (fun y =>
      k y * l y)
                <= q + eta * a * (a - 2 * c)).
    { apply weighted_le. intros y Hy%H.
      pose proof (Rmult_le_pos _ _ Heta (pow2_ge_0 (k y + l y + c - a))). lra. }
    pose proof (Rmult_le_pos _ _ Heta (pow2_ge_0 (K - L + c))). unfold a in B. lra.
  Qed.

  (** In every direction w, the keys stay within |w| √(2/η) of some centre. *)
  Definition keys_close (m : nat) (A : mat) (eta : R) : Prop :=
    forall w, exists c, forall y, Omega y -> eta * (dot m w (times m A y) - c) ^ 2
      <= 2 * square m w.

  Theorem attention_never_stretches m A eta x x' : 0 <= eta -> keys_close m A eta ->
    euclid m (attend m A eta mu x) (attend m A eta mu x') <= euclid m x x'.
  Proof.
    intros Heta close. apply sqrt_le_1_alt.
    (* Let u be the difference of the outputs, and h t the weighted mean of the keys' shadows on u,
       for the query x' + t (x - x'). *)
    set (u := fun i => attend m A eta mu x i - attend m A eta mu x' i).
    set (delta := fun i => x i - x' i).
    set (k y := dot m u (times m A y)). set (l y := dot m delta (times m A y)).
    set (s y := dot m x' (times m A y)). set (h t := weighted mu (fun y => s y + t * l y) k).
    assert (moved : square m u = dot m delta u - eta * (h 1 - h 0)).
    { unfold square, u at 2. rewrite dot_minus_right, !attend_shadow, (dot_comm m delta).
      unfold delta at 1. rewrite dot_minus_right. fold k.
      rewrite (weighted_ext mu (fun y => dot m x _) (fun y => s y + 1 * l y)),
              (weighted_ext mu (fun y => dot m x' _) (fun y => s y + 0 * l y));
                [unfold h; ring | |].
      all: intros; unfold s, l, delta; rewrite dot_minus_left; ring. }
    (* By the mean-value theorem, h 1 - h 0 is a covariance. *)
    destruct (MVT_cor2 h (fun t => covariance mu (fun y => s y + t * l y) k l) 0 1)
      as (t & slope & _);
      [lra | intros; apply weighted_derivative |].
    (* The keys are close in the direction delta - u, which bounds that covariance from below. *)
    destruct (close (fun i => 1 * delta i - 1 * u i)) as [c Hc]. rewrite square_expand in Hc.
    assert (B : - 4 * eta * covariance mu (fun y => s y + t * l y) k l
                <= 2 * (square m delta - 2 * dot m delta u + square m u)).
    { apply (covariance_bound _ k l c); [easy|]. intros y Hy%Hc.
      rewrite dot_minus_left, !dot_scale_left in Hy. unfold k, l. lra. }
    rewrite slope in moved. lra.
  Qed.
End Context.

(** Two tokens a and b of equal mass on a line: at 0 the slope is 1 - η α² (b - a)²/4. *)
Lemma two_tokens_stretch alpha eta a b : 8 < eta * (alpha * (b - a)) ^ 2 ->
  let layer := attend 1 (fun _ _ => alpha) eta ((/ 2, point a) :: (/ 2, point b) :: nil) in
  exists x x', euclid 1 x x' < euclid 1 (layer x) (layer x').
Proof.
  intros long layer.
  destruct (steep_somewhere (fun x => layer (point x) O) (1 - eta * (alpha * (b - a)) ^ 2 / 4) 1)
    as [h H].
  - apply is_derive_Reals. unfold layer, attend, mean, dot, times, point. simpl.
    auto_derive; rewrite !Rmult_0_l, !Rplus_0_l, exp_0; [lra | field].
  - split_Rabs; lra.
  - exists (point h), (point 0). rewrite !euclid_line. unfold point at 1 2. rewrite Rminus_0_r. lra.
Qed.

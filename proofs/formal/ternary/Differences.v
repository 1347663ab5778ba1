(** Along a line, the differences of order s + 1 of a function of C^(s, lambda) norm at most M
    are at most M (D h)^(s + lambda), where no entry of the step exceeds h.

    Taylor's coefficients can be chosen as such functions of the point of expansion. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts UnitSlopes Taylor.
Import ListNotations.
Open Scope R_scope.

(** The difference of order k of a sequence, at its start. *)
Fixpoint differences (k : nat) (y : vec) : R :=
  match k with O => y O | S k' => differences k' (fun t => y (S t) - y t) end.

Lemma differences_ext k : forall y z, (forall t, (t <= k)%nat -> y t = z t) ->
  differences k y = differences k z.
Proof.
  induction k as [|k IH]; intros y z Same; [now apply Same|].
  apply IH. intros t Ht. now rewrite !Same by lia.
Qed.

Lemma differences_linear k a b : forall y z,
  differences k (fun t => a * y t + b * z t) = a * differences k y + b * differences k z.
Proof.
  induction k as [|k IH]; intros y z; [easy|]. cbn [differences]. rewrite <- IH.
  apply differences_ext. intros. ring.
Qed.

Lemma differences_le k : forall y b, (forall t, Rabs (y t) <= b) ->
  Rabs (differences k y) <= 2 ^ k * b.
Proof.
  induction k as [|k IH]; intros y b Bounded; cbn [differences pow]; [now rewrite Rmult_1_l|].
  apply Rle_trans with (2 ^ k * (2 * b)); [apply IH | lra]. intros t.
  pose proof (Bounded t). pose proof (Bounded (S t)). rewrite Rabs_le_iff in *. lra.
Qed.

Lemma differences_Sum k m (a : vec) (y : mat) :
  differences k (fun t => Sum m (fun l => a l * y l t))
    = Sum m (fun l => a l * differences k (y l)).
Proof.
  revert y. induction k as [|k IH]; intros y; [easy|]. cbn [differences].
  rewrite <- (IH (fun l t => y l (S t) - y l t)). apply differences_ext. intros t _.
  rewrite <- Sum_minus. apply Sum_ext. intros. ring.
Qed.

Lemma differences_slope k u : forall (y : R -> vec) (y' : vec),
  (forall t, (t <= k)%nat -> has_slope (fun v => y v t) u (y' t)) ->
  has_slope (fun v => differences k (y v)) u (differences k y').
Proof.
  induction k as [|k IH]; intros y y' Slope; [now apply Slope|].
  apply (IH (fun v t => y v (S t) - y v t)). intros t Ht. apply has_slope_minus; apply Slope; lia.
Qed.

Section Holder.
  Variables (d n : nat) (lambda M : R).
  Hypotheses (HD : (1 <= d * n)%nat) (Hlambda : 0 < lambda).

  Lemma holder_bounded s g X : holder d n s lambda M g -> in_cube d n X -> Rabs (g X) <= M.
  Proof. destruct s; intros [Bounded _]; apply Bounded. Qed.

  (** By the mean value theorem, one difference is traded for one derivative. *)
  Theorem holder_differences (step : vec) h : 0 < h ->
    (forall k, (k < d * n)%nat -> Rabs (step k) <= h) ->
    forall s g (X : nat -> mat), holder d n s lambda M g ->
    (forall t, (t <= S s)%nat -> in_cube d n (X t)) ->
    (forall t k, (t <= s)%nat -> flat n (X (S t)) k - flat n (X t) k = step k) ->
    Rabs (differences (S s) (fun t => g (X t))) <= M * power (INR (d * n) * h) (INR s + lambda).
  Proof.
    intros Hh Short. induction s as [|s IH]; intros g X Hg Cube Line.
    - pose proof (holder_bounded _ _ _ Hg (Cube O ltac:(lia))). pose proof (Rabs_pos (g (X O))).
      simpl. rewrite Rplus_0_l. eapply Rle_trans; [apply Hg; apply Cube; lia|].
      apply Rmult_le_compat_l, power_le_base, distance_le; try lra.
      intros k Hk. rewrite Line by lia. now apply Short.
    - destruct Hg as (_ & g' & Gradient & Derivatives).
      set (Y u t := segment (X t) (X (S t)) u).
      set (phi u := differences (S s) (fun t => g (Y u t))).
      replace (differences _ _) with (1 * phi 1 + -1 * phi 0).
      2: { unfold phi. rewrite <- differences_linear. apply (differences_ext (S s)). intros t _.
           unfold Y. destruct (segment_ends (X t) (X (S t))) as [-> ->]. ring. }
      replace (1 * phi 1 + -1 * phi 0) with (phi 1 - phi 0) by ring.
      apply mean_value_inequality. intros u Hu.
      exists (differences (S s) (fun t =>
        Sum (d * n) (fun k => step k * g' (k / n)%nat (k mod n)%nat (Y u t)))). split.
      + apply (differences_slope _ _ (fun u t => g (Y u t))). intros t Ht.
        erewrite Sum_ext by (intros k _; now rewrite <- (Line t k Ht)).
        apply (segment_slope d n (X t) (X (S t)) h); trivial; try (apply Cube; lia).
        intros k Hk. rewrite Line by easy. now apply Short.
      + rewrite (differences_Sum _ _ step (fun k t => g' (k / n)%nat (k mod n)%nat (Y u t))).
        rewrite S_INR, (Rplus_comm _ 1), Rplus_assoc, power_plus, power_one
          by (pose proof (pos_INR (d * n)); nra).
        set (lower := M * power (INR (d * n) * h) (INR s + lambda)).
        apply Rle_trans with (INR (d * n) * (h * lower)); [apply Sum_abs_le | unfold lower; lra].
        intros k Hk. apply Rabs_mult_le; [now apply Short|]. destruct (flat_range d n k Hk).
        apply (IH _ (Y u)); [now apply Derivatives | |].
        * intros t Ht. apply segment_in_cube; trivial; apply Cube; lia.
        * intros t l Ht. pose proof (Line t l ltac:(lia)). pose proof (Line (S t) l ltac:(lia)).
          unfold Y, flat in *. rewrite !segment_entry. nra.
  Qed.

  (** * Taylor's coefficients, as functions of the point *)

  Lemma holder_shrink a : 0 < a <= 1 -> forall s g,
    holder d n s lambda M g -> holder d n s lambda M (fun X => g X * a).
  Proof.
    intros Ha. assert (Shrink : forall y b, Rabs y <= b -> Rabs (y * a) <= b).
    { intros y b Hy. rewrite <- (Rmult_1_r b). apply Rabs_mult_le; [easy | apply Rabs_le; lra]. }
    induction s as [|s IH]; intros g [Bounded Rest]; (split; [auto|]).
    - intros X Y HX HY. rewrite <- Rmult_minus_distr_r. auto.
    - destruct Rest as (g' & Gradient & Derivatives). exists (fun i j X => g' i j X * a).
      split; [|auto]. intros X HX e He. destruct (Gradient X HX e He) as (r & Hr & Near).
      exists r. split; [easy|]. intros Y HY Close.
      eapply Rle_trans; [right | apply (Shrink _ _ (Near Y HY Close))].
      rewrite !Rmult_minus_distr_r, <- Sum_scale_right. do 2 f_equal. apply Sum_ext. intros i _.
      rewrite <- Sum_scale_right. apply Sum_ext. intros. ring.
  Qed.

  (** c G holds coefficients of g about G. That of a word of k letters has s - k derivatives. *)
  Definition expansion (s : nat) (g : mat -> R) (c : mat -> list nat -> R) : Prop :=
    (forall G, in_cube d n G -> taylor_at d n s lambda M g G (c G)) /\
    forall w, In w (words (d * n) s) -> holder d n (s - length w) lambda M (fun G => c G w).

  Theorem expansion_exists s : forall g, holder d n s lambda M g -> exists c, expansion s g c.
  Proof.
    induction s as [|s IH]; intros g Hg.
    - exists (fun G _ => g G). split; [intros; now apply taylor_constant | easy].
    - pose proof Hg as (Bounded & g' & Gradient & Derivatives).
      destruct (finite_choice (fun _ _ => 0) (d * n)
        (fun k => expansion s (g' (k / n) (k mod n))%nat))
        as [c Hc].
      { intros k Hk. destruct (flat_range d n k Hk). now apply IH, Derivatives. }
      exists (fun G => integrate d n (g G) (fun k => c k G)). split.
      + intros G HG. apply (taylor_step d n lambda M G HD HG s g g'); auto.
        intros k Hk. now apply Hc.
      + intros w [<- | (k & Hk%in_seq & (v & <- & Hv)%in_map_iff)%in_flat_map]; [easy|].
        cbn [integrate length Nat.sub]. rewrite (proj2 (Nat.ltb_lt k (d * n))) by lia.
        apply (holder_shrink _ (inverse_in_unit _ (INR_ge_1 (S (length v)) ltac:(lia))) _
                 (fun G => c k G v)), Hc; [lia | easy].
  Qed.
End Holder.

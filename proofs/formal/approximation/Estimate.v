(** What the witness's last block computes for one output row, and how near that is to f.

    A token holds x = (X row by row, q), where q is its position. A staircase rounds each entry
    of X to a nearby multiple r/K. The numbers r and q are the digits of an index into a table
    of Taylor coefficients, and near products evaluate the polynomial about the point r/K.
    A staircase is wrong while it rises. So each axis has three, a third of a step apart,
    and medians choose among the 3^D votes. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Orders Blocks.
From Lemmaformer Require Import Taylor Digits Gadgets Cheap CheapGadgets.
Import ListNotations.
Open Scope R_scope.

(** Horner's rule for a number in base B. *)
Fixpoint real_number (B : R) (D : nat) (r : vec) : R :=
  match D with O => 0 | S D' => r O + B * real_number B D' (fun k => r (S k)) end.

Lemma real_number_value B D r z : (forall k, (k < D)%nat -> z k = INR (r k)) ->
  real_number (INR B) D z = INR (number B D r).
Proof.
  revert r z. induction D as [|D IH]; intros r z H; [easy|]. cbn [real_number number].
  rewrite plus_INR, mult_INR, H, (IH (fun k => r (S k))); auto with arith.
Qed.

Definition table_size (n D K : nat) : nat := (n * S K ^ D)%nat.

(** The grid point that an index of the table stands for. Its token is the index modulo n. *)
Definition grid_point (n K index : nat) : mat :=
  fun i j => INR (digit (S K) (index / n) (i * n + j)) / INR K.

Lemma grid_point_in_cube d n K index : (1 <= K)%nat -> in_cube d n (grid_point n K index).
Proof.
  intros HK%INR_ge_1 i j _ _. unfold grid_point. set (r := digit _ _ _).
  assert (INR r <= INR K) by (apply le_INR, le_S_n, digit_bound; lia).
  pose proof (pos_INR r). assert (INR r / INR K * INR K = INR r) by (field; lra). nra.
Qed.

Section Estimate.
  Variables (n D s : nat) (unit : R) (K levels : nat) (table : nat -> list nat -> R).

  Definition rounded (shift : nat -> nat) (x : vec) : vec :=
    fun k => thirds K (3 * (INR K * x k) + INR (shift k)).

  (** The table's entries are measured in the [unit], so that they are at most 1. *)
  Definition vote (shift : nat -> nat) (x : vec) : R :=
    let r := rounded shift x in
    let index := x D + INR n * real_number (INR (S K)) D r in
    let coefficient w := table_entry (table_size n D K) (fun m => / unit * table m w) index in
    unit * Sum_over (words D s)
             (fun w => near_term K levels w (fun k => x k - / INR K * r k) (coefficient w)).

  Definition estimate (x : vec) : R := elect D (fun shift => vote shift x) (fun _ => O).
End Estimate.

Lemma in_units unit c : 0 < unit -> Rabs c <= unit -> Rabs (/ unit * c) <= 1.
Proof.
  intros Hunit Hc. rewrite <- (Rinv_l unit) by lra. apply Rabs_mult_le; [|easy].
  rewrite Rabs_pos_eq; auto using Rlt_le, Rinv_0_lt_compat, Rle_refl.
Qed.

(** * The error *)

Lemma near_polynomial_error D s K levels unit c c' h h' :
  (2 <= K)%nat -> (1 <= levels)%nat -> 0 < unit ->
  (forall w, Rabs (c w) <= unit /\ c' w = / unit * c w) ->
  (forall k, (k < D)%nat -> Rabs (h k) <= / 2 /\ h' k = h k) ->
  Rabs (unit * Sum_over (words D s) (fun w => near_term K levels w h' (c' w))
        - word_polynomial D s c h)
  <= unit * INR (length (words D s)) * INR s * product_error K levels.
Proof.
  intros HK Hlevels Hunit Hc Hh. unfold word_polynomial.
  replace (_ - _) with
    (Sum_over (words D s) (fun w => unit * near_term K levels w h' (c' w)
                                    + -1 * (c w * word_value w h)))
    by (rewrite Sum_over_plus, !Sum_over_scale; ring).
  apply Rle_trans with (Sum_over (words D s) (fun _ => unit * (INR s * product_error K levels)));
    [|rewrite Sum_over_const; lra].
  eapply Rle_trans; [apply Sum_over_abs | apply Sum_over_le].
  intros w [Short%le_INR Letters]%words_spec. destruct (Hc w) as [Bounded ->].
  assert (Same : word_value w h = word_value w h').
  { clear Short Bounded. induction Letters as [|k w Hk _ IH]; simpl; [easy|].
    now rewrite IH, (proj2 (Hh k Hk)). }
  destruct (near_term_error K levels w h' (/ unit * c w)) as [_ Close]; auto using in_units.
  { revert Letters. apply Forall_impl. now intros k [? ->]%Hh. }
  replace (_ + _)
    with (unit * (near_term K levels w h' (/ unit * c w) - / unit * c w * word_value w h'))
    by (rewrite Same; field; lra).
  pose proof (product_error_small K levels HK Hlevels).
  apply Rabs_mult_le; [apply Rabs_le; lra | nra].
Qed.

Section Error.
  Variables (d n s : nat) (lambda M : R) (K levels : nat).
  Variables (g : nat -> mat -> R) (table : nat -> list nat -> R).
  Let D := (d * n)%nat.
  Hypotheses (HK : (2 <= K)%nat) (Hlevels : (1 <= levels)%nat) (HM : 0 <= M).
  Hypothesis Htable : forall m, (m < table_size n D K)%nat ->
    taylor_at d n s lambda M (g (m mod n)%nat) (grid_point n K m) (table m).

  Variables (X : mat) (q : nat) (x : vec).
  Hypotheses (HX : in_cube d n X) (Hq : (q < n)%nat).
  Hypotheses (Hx : same_below D x (flat n X)) (Hposition : x D = INR q).

  Definition estimate_bound : R :=
    M * power (INR D * / INR K) (INR s + lambda)
    + (M + 1) * INR (length (words D s)) * INR s * product_error K levels.

  (** On a level piece, the staircase finds a multiple of 1/K within 1/K of the entry. *)
  Lemma rounded_nearby shift k : (k < D)%nat -> (shift k <= 2)%nat ->
    level (3 * (INR K * x k) + INR (shift k)) ->
    exists r, (r < S K)%nat /\ rounded K shift x k = INR r /\
              Rabs (x k - / INR K * INR r) <= / INR K.
  Proof.
    intros Hk Hshift%le_INR [r Hr]. simpl in Hshift. pose proof (pos_INR (shift k)).
    pose proof (le_INR _ _ HK) as Two. simpl in Two.
    pose proof (flat_in_cube d n X k HX Hk) as Unit. rewrite <- Hx in Unit by easy.
    assert (r < S K)%nat by (apply INR_lt; rewrite S_INR; nra).
    exists r. repeat split; [easy | unfold rounded; rewrite (thirds_value _ _ r Hr); f_equal;
      lia |].
    replace (x k - _) with (/ INR K * (INR K * x k - INR r)) by (field; lra).
    rewrite <- (Rmult_1_r (/ INR K)) at 2. pose proof (inverse_in_unit (INR K) ltac:(lra)).
    apply Rabs_mult_le; apply Rabs_le; lra.
  Qed.

  Lemma vote_error shift :
    (forall k, (k < D)%nat -> (shift k <= 2)%nat /\ level (3 * (INR K * x k) + INR (shift k))) ->
    Rabs (vote n D s (M + 1) K levels table shift x - g q X) <= estimate_bound.
  Proof.
    intros Good.
    (* No staircase is on a ramp, so each entry is rounded to a grid point r within 1/K of it. *)
    destruct (finite_choice O D _ (fun k Hk =>
      rounded_nearby shift k Hk (proj1 (Good k Hk)) (proj2 (Good k Hk)))) as [r Hr].
    (* The token q and the digits r name the row m of the table. *)
    set (m := (q + n * number (S K) D r)%nat).
    assert (Hm : (m < table_size n D K)%nat).
    { assert (number (S K) D r < S K ^ D)%nat by apply number_bound, Hr. unfold table_size. nia. }
    destruct (split_last_digit n q (number (S K) D r) Hq) as [Token Cell]. fold m in Token, Cell.
    assert (Offset : forall k, (k < D)%nat ->
              flat n X k - flat n (grid_point n K m) k = x k - / INR K * INR (r k)).
    { intros k Hk. rewrite <- Hx by easy. unfold flat, grid_point.
      rewrite Cell, (Nat.mul_comm (k / n)), <- Nat.div_mod, digit_of_number by (apply Hr || lia).
      unfold Rdiv. ring. }
    assert (Half : 0 < / INR K <= / 2).
    { pose proof (le_INR _ _ HK) as Two. simpl in Two.
      split; [apply Rinv_0_lt_compat | apply Rinv_le_contravar]; lra. }
    (* Taylor's polynomial P at that grid point is near the target. *)
    destruct (Htable m Hm) as [Bounded Remainder]. rewrite Token in Remainder.
    specialize (Remainder X (/ INR K) HX (proj1 Half)). fold D in Remainder.
    set (P := word_polynomial _ _ _ _) in Remainder.
    assert (Rabs (g q X - P) <= M * power (INR D * / INR K) (INR s + lambda)).
    { apply Remainder. intros k Hk. rewrite Offset by easy. now apply Hr. }
    (* The vote evaluates P with approximate products, from the right coefficients and offsets. *)
    enough (Rabs (vote n D s (M + 1) K levels table shift x - P)
            <= (M + 1) * INR (length (words D s)) * INR s * product_error K levels)
      by (unfold estimate_bound; rewrite Rabs_le_iff in *; lra).
    apply near_polynomial_error; [easy | easy | lra | |].
    - intros w. split; [specialize (Bounded w); lra|].
      rewrite Hposition, (real_number_value _ _ r), <- mult_INR, <- plus_INR by apply Hr.
      now apply (table_entry_value _ (fun m => / (M + 1) * table m w) m).
    - intros k Hk. rewrite Offset by easy. destruct (Hr k Hk) as (_ & -> & Near). split; lra.
  Qed.

  Theorem estimate_error :
    Rabs (estimate n D s (M + 1) K levels table x - g q X) <= estimate_bound.
  Proof.
    apply (elect_error D (fun k j => level (3 * (INR K * x k) + INR j))); [|exact vote_error].
    intros k Hk. apply mostly_level. rewrite Hx by easy.
    pose proof (flat_in_cube d n X k HX Hk). pose proof (pos_INR K). nra.
  Qed.
End Error.

(** * The cost *)

Section Cost.
  Context {I : Type} (C : costs I).
  Variables (n D s a levels : nat) (unit : R) (K : I -> nat) (table : I -> nat -> list nat -> R).
  Hypotheses (Hn : (1 <= n)%nat) (HD : (1 <= D < a)%nat) (Hunit : 0 < unit).
  Hypothesis HK : forall i, (1 <= K i)%nat.
  Hypothesis Htable : forall i m w, (m < table_size n D (K i))%nat -> Rabs (table i m w) <= unit.
  Hypothesis K_steep : big_O (fun i => INR (S (K i))) (steep C).
  Hypothesis table_wide : big_O (fun i => INR (table_size n D (K i))) (wide C).
  Notation cheap := (cheap C a).

  Let cheap_times_base g : cheap g -> cheap (fun i x => INR (S (K i)) * g i x).
  Proof. apply cheap_times, (O_le _ _ _ K_steep). intros i. rewrite Rabs_INR. lra. Qed.

  Let K_wide : big_O (fun i => INR (K i)) (wide C).
  Proof.
    apply (O_le _ _ _ table_wide). intros i. apply le_INR. unfold table_size.
    pose proof (Nat.pow_le_mono_r (S (K i)) 1 D ltac:(lia) ltac:(lia)). simpl in *. nia.
  Qed.

  Lemma cheap_rounded shift k : (k < D)%nat -> cheap (fun i x => rounded (K i) shift x k).
  Proof.
    intros Hk.
    assert (Argument : cheap (fun i x => 3 * (INR (K i) * x k) + INR (shift k))).
    { apply cheap_plus; [|apply cheap_const].
      apply cheap_scale, cheap_times; [|apply cheap_input; lia].
      apply (O_le _ _ _ K_steep). intros i. rewrite Rabs_INR, S_INR. lra. }
    assert (Steep : big_O (fun i => 3 * INR (S (K i))) (steep C))
      by (apply O_scale; auto using steep_scale; lra).
    apply cheap_minus; apply (cheap_ramps C a _ _ _ _ _ K_wide Steep); trivial.
    all: intros i m Hm%lt_INR; pose proof (pos_INR m); rewrite S_INR, !Rabs_le_iff; lra.
  Qed.

  Lemma cheap_real_number k (r : I -> vec -> vec) :
    (forall l, (l < k)%nat -> cheap (fun i x => r i x l)) ->
    cheap (fun i x => real_number (INR (S (K i))) k (r i x)).
  Proof.
    revert r. induction k as [|k IH]; intros r H; cbn [real_number]; [apply cheap_const|].
    apply cheap_plus; [|apply cheap_times_base, IH]; auto with arith.
  Qed.

  (** The table's size is multiplied back in D + 1 steps, so that no weight exceeds O(K). *)
  Lemma cheap_times_size g : cheap g -> cheap (fun i x => INR (table_size n D (K i)) * g i x).
  Proof.
    intros Hg. assert (Power : forall k, cheap (fun i x => INR (S (K i)) ^ k * g i x)).
    { induction k as [|k IH]; [apply (cheap_scale C a 1), Hg|].
      eapply cheap_ext; [apply cheap_times_base, IH|]. intros. cbn [pow]. ring. }
    eapply cheap_ext; [apply (cheap_scale C a (INR n)), (Power D)|].
    intros. unfold table_size. rewrite mult_INR, pow_INR. ring.
  Qed.

  Lemma cheap_coefficient w g : cheap g ->
    cheap (fun i x => table_entry (table_size n D (K i)) (fun m => / unit * table i m w) (g i x)).
  Proof.
    intros Hg. set (N i := table_size n D (K i)).
    assert (HN : forall i, 1 <= INR (N i)).
    { intros i. apply INR_ge_1. pose proof (Nat.pow_nonzero (S (K i)) D). unfold N, table_size.
      nia. }
    assert (Side : forall j, -1 <= j <= 1 -> cheap (fun i x =>
      ramps (N i) (fun m => / unit * table i m w) (fun m => (INR m + j) / INR (N i))
            (/ INR (N i) * g i x))).
    { intros j Hj. apply (cheap_ramps C a _ _ _ (fun _ => 1)); auto using O_const, steep_scale.
      - intros i m Hm. split; [auto using in_units|]. unfold Rdiv. rewrite Rmult_comm.
        apply le_INR in Hm. rewrite S_INR in Hm. pose proof (pos_INR m).
        apply in_units; [|apply Rabs_le]; lra.
      - apply cheap_shrink; [|easy]. intros i. pose proof (inverse_in_unit _ (HN i)). lra. }
    apply cheap_times_size, cheap_plus; [apply cheap_minus; [|apply cheap_scale]|]; apply Side; lra.
  Qed.

  Theorem cheap_estimate : cheap (fun i => estimate n D s unit (K i) levels (table i)).
  Proof.
    apply (cheap_elect C a D (fun shift i => vote n D s unit (K i) levels (table i) shift)).
    intros shift. apply cheap_scale, cheap_Sum_over. intros w [_ Letters]%words_spec.
    apply cheap_term; trivial.
    - apply (O_le _ _ _ K_steep). intros i. rewrite S_INR. lra.
    - revert Letters. apply Forall_impl. intros k Hk.
      apply cheap_minus; [apply cheap_input; lia|]. apply cheap_shrink; [|now apply cheap_rounded].
      intros i. pose proof (inverse_in_unit _ (INR_ge_1 _ (HK i))). lra.
    - apply cheap_coefficient, cheap_plus; [apply cheap_input; lia|].
      apply cheap_scale, cheap_real_number, cheap_rounded.
  Qed.
End Cost.

(** A thin function comes within O(h^(s + lambda)) of a Hölder function, on the whole cube.

    Staircases round each entry of X to a multiple of h, which has two digits in base r. The high
    digits and the token select a row of a table, and the low digits a column. The tables hold
    Taylor's coefficients, and near products evaluate the polynomial. A staircase is wrong while
    it rises. So each axis has three, a third of a step apart, and medians choose among
    the votes. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Taylor Digits Gadgets Estimate.
From Lemmaformer Require Import TernaryLayers Thin ThinGadgets Differences Storage Nearness.
Import ListNotations.
Open Scope R_scope.

(** * The point that row u and column j stand for *)

Definition anchor (n r u j : nat) : mat :=
  fun p q => mesh r * INR (digit r j (p * n + q) + r * digit r (u / n) (p * n + q)).

Lemma flat_anchor n r u j k : (1 <= n)%nat ->
  flat n (anchor n r u j) k = mesh r * INR (digit r j k + r * digit r (u / n) k).
Proof.
  intros Hn. unfold flat, anchor. now rewrite (Nat.mul_comm (k / n)), <- Nat.div_mod by lia.
Qed.

Lemma anchor_range n r u j p q : (2 <= r)%nat -> 0 <= anchor n r u j p q <= 1.
Proof.
  intros Hr. destruct (parts_spec r Hr) as [One%INR_ge_1 Square]. pose proof (mesh_range r Hr).
  pose proof (digit_bound r j (p * n + q) ltac:(lia)).
  pose proof (digit_bound r (u / n) (p * n + q) ltac:(lia)).
  unfold anchor. set (m := (digit r j _ + _)%nat).
  assert (m <= parts r)%nat as Last%le_INR by (unfold m; nia). pose proof (pos_INR m).
  assert (mesh r * INR (parts r) = 1) by (apply Rinv_l; lra). nra.
Qed.

Lemma anchor_in_cube d n r u j : (2 <= r)%nat -> in_cube d n (anchor n r u j).
Proof. intros Hr p q _ _. now apply anchor_range. Qed.

(** Along a run, only the first entry of the anchor moves. *)
Lemma anchor_step n r u v t k : (1 <= n)%nat -> (S t < r)%nat ->
  flat n (anchor n r u (v * r + S t)) k - flat n (anchor n r u (v * r + t)) k = eye O k * mesh r.
Proof.
  intros Hn Ht. rewrite !flat_anchor, !(Nat.add_comm (v * r)), (Nat.mul_comm v), !plus_INR by easy.
  destruct (split_last_digit r t v) as [Low High], (split_last_digit r (S t) v) as [Low' High'];
    try lia.
  unfold eye. destruct k; cbn [digit Nat.eqb]; rewrite ?Low, ?Low', ?High, ?High', ?S_INR; ring.
Qed.

(** * Rounding one entry *)

Section Rounding.
  Variables (r w shift : nat) (x : R).

  Definition stretched : R := 3 * (INR (parts r) * x) + INR shift.
  Definition cell : nat := floor_nat (stretched / 3).
  Definition high_digit : R := stairs w r stretched.
  Definition low_digit : R := stairs w 1 (stretched - 3 * (INR r * high_digit)).

  Lemma digits_of_cell : (2 <= r <= w)%nat -> (shift <= 2)%nat -> 0 <= x <= 1 -> level stretched ->
    (cell / r < r)%nat /\ high_digit = INR (cell / r) /\ low_digit = INR (cell mod r) /\
    Rabs (x - mesh r * INR cell) <= mesh r.
  Proof.
    intros Hr Hshift%le_INR Hx [m Hm]. simpl in Hshift. pose proof (pos_INR shift).
    destruct (parts_spec r ltac:(lia)) as [One%INR_ge_1 Square]. pose proof (pos_INR m).
    assert (cell = m) as ->.
    { pose proof (floor_nat_spec (stretched / 3) ltac:(lra)) as Floor. fold cell in Floor.
      assert (cell < S m /\ m < S cell)%nat by (split; apply INR_lt; rewrite S_INR; lra). lia. }
    assert (m < r * r)%nat
      by (rewrite <- Square; apply INR_lt; rewrite S_INR; unfold stretched in Hm; nra).
    assert (m / r < r)%nat by (apply Nat.div_lt_upper_bound; lia).
    assert (High : high_digit = INR (m / r)) by (apply stairs_value; [lia | lia | easy]).
    repeat split; trivial.
    - pose proof (Nat.mod_upper_bound m r ltac:(lia)). rewrite <- (Nat.div_1_r (m mod r)).
      apply stairs_value; [lia | rewrite Nat.div_1_r; lia |].
      rewrite (Nat.div_mod m r), plus_INR, mult_INR in Hm by lia. rewrite High. lra.
    - replace (x - _) with (mesh r * (INR (parts r) * x - INR m)) by (unfold mesh; field; lra).
      rewrite <- (Rmult_1_r (mesh r)) at 2. pose proof (mesh_range r ltac:(lia)).
      unfold stretched in Hm. apply Rabs_mult_le; apply Rabs_le; lra.
  Qed.
End Rounding.

Section Votes.
  Context {E : setting}.
  Variables (d n s : nat) (lambda M : R).
  Let D := (d * n)%nat.
  Hypotheses (Hn : (1 <= n)%nat) (HD : (1 <= D)%nat) (Hlambda : 0 < lambda) (HM : 0 <= M).
  Hypothesis Hspan : forall i : instance E, span i = (n * base i ^ D)%nat.

  (** A point is a matrix of the cube and one of its tokens. *)
  Variables (X : point E -> mat) (token : point E -> nat).
  Hypotheses (HX : forall x, in_cube d n (X x)) (Htoken : forall x, (token x < n)%nat).
  Hypothesis thin_X : forall k, (k < D)%nat -> thin (fun _ x _ => flat n (X x) k).
  Hypothesis thin_token : thin (fun _ x _ => INR (token x)).

  (** Each token has its target g, with the coefficients c. *)
  Variables (g : instance E -> nat -> mat -> R) (c : instance E -> nat -> mat -> list nat -> R).
  Hypothesis Hc : forall i q, (q < n)%nat -> expansion d n lambda M s (g i q) (c i q).

  Let Hbase (i : instance E) : (2 <= base i)%nat := proj1 (base_range i).

  Let span_moderate : moderate (@span E).
  Proof.
    apply (moderate_le _ (fun i => n * base i ^ D)%nat); [auto with moderate|].
    intros i. now rewrite Hspan.
  Qed.

  Let parts_moderate : moderate (fun i : instance E => parts (base i)).
  Proof.
    apply (moderate_le _ (fun i => base i * base i)%nat); [auto with moderate|].
    intros i. apply Nat.le_sub_l.
  Qed.

  Let thin_real_number k : forall y : instance E -> point E -> vec,
    (forall l, (l < k)%nat -> thin (fun i x _ => y i x l)) ->
    thin (fun i x _ => real_number (INR (base i)) k (y i x)).
  Proof.
    induction k as [|k IH]; intros y Each; cbn [real_number]; thin_formula; auto with arith.
  Qed.

  (** * The tables *)

  (** A function with e + lambda derivatives is stored to within h^(e + lambda). *)
  Lemma holder_lookup e (y : instance E -> nat -> mat -> R)
    (row column : instance E -> point E -> R) :
    (forall i q, (q < n)%nat -> holder d n e lambda M (y i q)) ->
    thin (fun i x _ => row i x) -> thin (fun i x _ => column i x) ->
    exists g, thin (fun i x _ => g i x) /\
      forall i x u j, row i x = INR u -> column i x = INR j ->
        (u < span i)%nat -> (j < span i)%nat ->
        Rabs (g i x - y i (u mod n)%nat (anchor n (base i) u j))
        <= power (mesh (base i)) (INR e + lambda).
  Proof.
    intros Smooth Hrow Hcolumn. set (a := INR e + lambda).
    assert (Ha : 0 <= a) by (pose proof (pos_INR e); unfold a; lra).
    set (fine (i : instance E) := power (INR (parts (base i))) a).
    assert (One : forall i : instance E, 1 <= INR (parts (base i)))
      by (intros; now apply INR_ge_1, parts_spec).
    assert (Fine : forall i, 1 <= fine i /\ power (mesh (base i)) a = / fine i /\
                             fine i < INR (above (fine i)) <= 2 * fine i).
    { intros i. specialize (One i). assert (1 <= fine i) by now apply power_ge_1.
      pose proof (above_spec (fine i)). repeat split; try lra. apply power_inverse. lra. }
    assert (Token : forall u, (u mod n < n)%nat) by (intros; apply Nat.mod_upper_bound; lia).
    destruct (table_lookup (fun i => n * base i ^ (D - 1))%nat row) with
      (y := fun i u j => y i (u mod n)%nat (anchor n (base i) u j)) (N := fun i => above (fine i))
      (k := S e) (B := M) (C := 2 * (M * power (INR D) a)) (column := column)
      as (found & Thin & Close); trivial.
    - intros i. rewrite Hspan. replace D with (S (D - 1)) at 1 by lia. simpl. lia.
    - apply (moderate_le _ (fun i => 2 * parts (base i) ^ above a)%nat); [auto with moderate|].
      intros i. apply INR_le. rewrite mult_INR, pow_INR, <- power_INR by (specialize (One i); lra).
      apply (Rle_trans _ (2 * fine i)); [apply Fine|]. apply Rmult_le_compat_l; [simpl; lra|].
      apply power_le_exponent; [easy | left; now apply above_spec].
    - intros i. apply Nat.lt_0_succ.
    - intros i u j. apply (holder_bounded d n lambda M e); auto using anchor_in_cube.
    - intros i u v t Ht. destruct (Fine i) as (Large & Inverse & _ & Rounded).
      pose proof (mesh_range _ (Hbase i)).
      apply Rle_trans with (2 * fine i * (M * power (INR D * mesh (base i)) a)).
      + apply Rmult_le_compat; auto using pos_INR, Rabs_pos.
        apply (holder_differences d n lambda M HD Hlambda (fun k => eye O k * mesh (base i)))
          with (X := fun j => anchor n (base i) u (v * base i + (t + j)));
          auto using anchor_in_cube; [lra | |].
        * intros k _. unfold eye. index_cases; apply Rabs_le; lra.
        * intros j k Hj. rewrite Nat.add_succ_r. apply anchor_step; lia.
      + rewrite power_mult, Inverse by (lra || now apply lt_0_INR). right. field. lra.
    - exists found. split; [easy|]. intros i x u j Hu Hj Row Column.
      apply (Rle_trans _ _ _ (Close i x u j Hu Hj Row Column)).
      destruct (Fine i) as (Large & -> & Rounded). apply Rinv_le_contravar; lra.
  Qed.

  (** * One vote *)

  (** Axis k is on a level piece of its staircase number j. *)
  Definition settled (k j : nat) (i : instance E) (x : point E) : Prop :=
    (j <= 2)%nat /\ level (stretched (base i) j (flat n (X x) k)).

  Section OneVote.
    Variable shift : nat -> nat.
    Let region i x := forall k, (k < D)%nat -> settled k (shift k) i x.

    Let cells (i : instance E) x k := cell (base i) (shift k) (flat n (X x) k).
    Let high (i : instance E) x k := high_digit (base i) (span i) (shift k) (flat n (X x) k).
    Let low (i : instance E) x k := low_digit (base i) (span i) (shift k) (flat n (X x) k).
    Let row i x := (token x + n * number (base i) D (fun k => cells i x k / base i))%nat.
    Let column i x := number (base i) D (fun k => cells i x k mod base i)%nat.
    Let centre i x := anchor n (base i) (row i x) (column i x).

    Let digits i x k : region i x -> (k < D)%nat ->
      (cells i x k / base i < base i)%nat /\ high i x k = INR (cells i x k / base i) /\
      low i x k = INR (cells i x k mod base i) /\
      Rabs (flat n (X x) k - mesh (base i) * INR (cells i x k)) <= mesh (base i).
    Proof.
      intros Hx Hk. destruct (Hx k Hk). apply digits_of_cell; auto using base_range.
      now apply (flat_in_cube d).
    Qed.

    Let low_range i x k : (cells i x k mod base i < base i)%nat.
    Proof. apply Nat.mod_upper_bound. specialize (Hbase i). lia. Qed.

    Let thin_high k : (k < D)%nat -> thin (fun i x _ => high i x k).
    Proof.
      intros Hk%thin_X. apply thin_stairs; [apply moderate_base|]. unfold stretched. thin_formula.
    Qed.

    Let thin_low k : (k < D)%nat -> thin (fun i x _ => low i x k).
    Proof.
      intros Hk. pose proof (thin_high k Hk). apply thin_X in Hk.
      apply (thin_stairs (fun _ => 1%nat)); [apply moderate_const|]. unfold stretched. thin_formula.
    Qed.

    Let flat_centre i x k : region i x -> (k < D)%nat ->
      flat n (centre i x) k = mesh (base i) * INR (cells i x k).
    Proof.
      intros Hx Hk. unfold centre, row, column.
      rewrite flat_anchor, (proj2 (split_last_digit _ _ _ (Htoken x))), !digit_of_number; trivial.
      - specialize (Hbase i). now rewrite Nat.add_comm, <- Nat.div_mod by lia.
      - intros l Hl. now apply digits.
    Qed.

    Lemma small_offset k : (k < D)%nat ->
      small region (fun i x => flat n (X x) k - flat n (centre i x) k).
    Proof.
      intros Hk. exists (fun i x =>
        flat n (X x) k - / INR (parts (base i)) * (INR (base i) * high i x k + low i x k)). split.
      - thin_formula; auto. intros i. now apply parts_spec.
      - intros i x Hx. destruct (digits i x k Hx Hk) as (_ & -> & -> & Near).
        rewrite flat_centre, <- mult_INR, <- plus_INR, <- Nat.div_mod; auto.
        specialize (Hbase i). lia.
    Qed.

    Lemma near_coefficient w : In w (words D s) ->
      near region (INR (s - length w) + lambda) (fun i x => c i (token x) (centre i x) w).
    Proof.
      intros Hw. destruct (holder_lookup (s - length w) (fun i q G => c i q G w)
        (fun i x => INR (token x) + INR n * real_number (INR (base i)) D (high i x))
        (fun i x => real_number (INR (base i)) D (low i x))) as (found & Thin & Close).
      - intros i q Hq. now apply Hc.
      - thin_formula. now apply thin_real_number.
      - now apply thin_real_number.
      - exists found, 1. repeat split; [easy | lra |]. intros i x Hx.
        replace (token x) with (row i x mod n)%nat by now apply split_last_digit.
        assert (High : (number (base i) D (fun k => cells i x k / base i) < base i ^ D)%nat)
          by (apply number_bound; intros; now apply digits).
        assert (Low : (column i x < base i ^ D)%nat) by now apply number_bound.
        rewrite Rmult_1_l. apply Close.
        + unfold row. rewrite plus_INR, mult_INR. do 2 f_equal. apply real_number_value.
          intros. now apply digits.
        + apply real_number_value. intros. now apply digits.
        + rewrite Hspan. specialize (Htoken x). unfold row. clear - High Htoken. nia.
        + rewrite Hspan. clear - Low Hn. nia.
    Qed.

    Lemma near_vote : near region (INR s + lambda) (fun i x => g i (token x) (X x)).
    Proof.
      assert (Taylor : forall i x, taylor_at d n s lambda M (g i (token x)) (centre i x)
                                     (c i (token x) (centre i x)))
        by (intros; apply Hc; auto; now apply anchor_in_cube).
      apply (near_close _ _ (fun i x => word_polynomial D s (c i (token x) (centre i x))
                                          (fun k => flat n (X x) k - flat n (centre i x) k))
               _ (M * power (INR D) (INR s + lambda))).
      - (* A word of k letters makes up for the k derivatives that its coefficient lacks. *)
        apply (near_Sum_over region _ _ (fun w i x => c i (token x) (centre i x) w * _)).
        intros w Hw. destruct (words_spec _ _ _ Hw) as [Short Letters].
        replace (INR s + lambda) with (INR (length w) + (INR (s - length w) + lambda))
          by (rewrite minus_INR by easy; ring).
        apply (near_word span_moderate _ _ M).
        + pose proof (pos_INR (s - length w)). lra.
        + revert Letters. apply Forall_impl, small_offset.
        + now apply near_coefficient.
        + intros i x _. apply Taylor.
      - apply Rmult_le_pos; [easy | apply power_nonneg].
      - intros i x Hx. pose proof (mesh_range _ (Hbase i)).
        rewrite Rmult_assoc, <- power_mult by (lra || now apply lt_0_INR).
        apply Taylor; [easy | lra |]. intros k Hk. rewrite flat_centre by easy. now apply digits.
    Qed.
  End OneVote.

  (** * The election: one axis after another is freed from its condition *)

  Theorem near_target : near (fun _ _ => True) (INR s + lambda) (fun i x => g i (token x) (X x)).
  Proof.
    assert (Freed : forall k shift, (k <= D)%nat ->
      near (fun i x => forall l, (k <= l < D)%nat -> settled l (shift l) i x)
           (INR s + lambda) (fun i x => g i (token x) (X x))).
    { induction k as [|k IH]; intros shift Hk.
      - apply (near_ext _ _ _ _ _ _ (near_vote shift) eq_refl). intros i x Hx.
        split; [intros; apply Hx; lia | easy].
      - eapply near_median; [intros j _; apply (IH (with_shift shift k j)); lia|]. intros i x Hx.
        assert (Branch : forall j, (j <= 2)%nat -> level (stretched (base i) j (flat n (X x) k)) ->
                           forall l, (k <= l < D)%nat -> settled l (with_shift shift k j l) i x).
        { intros j Hj Level l Hl. unfold with_shift.
          destruct (Nat.eqb_spec l k) as [->|]; [easy | apply Hx; lia]. }
        pose proof (flat_in_cube d n _ k (HX x) Hk) as Unit. pose proof (pos_INR (parts (base i))).
        destruct (mostly_level (3 * (INR (parts (base i)) * flat n (X x) k)))
          as [[] | [[] | []]]; [nra | left | right; left | right; right].
        all: split; apply Branch; auto. }
    apply (near_ext _ _ _ _ _ _ (Freed D (fun _ => O) (le_n D)) eq_refl). intros.
    split; [intros; lia | easy].
  Qed.
End Votes.

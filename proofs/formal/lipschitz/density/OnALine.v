(** Our addition to Theorem 3: on an interval, an explicit network has a guaranteed error.

    Cut the interval into g + 1 cells of width h. Between two neighbouring centres, the area under
    a context's distribution function is the mean of a ramp. These g areas tell W_1 up to h/2,
    and rounding them gives a context of n tokens on the centres.

    Stated in statements/slides/SlidesTheorem3.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Dot Means Formulas Anchors Steady.
From Lemmaformer Require Export SlidesTheorem3.
Import ListNotations.
Open Scope R_scope.

(** * Lists and rounding *)

(** [cell_lists g n] holds every way to put n tokens into the cells 0 to g. *)
Lemma in_cell_lists g n cells : In cells (cell_lists g n) <-> length cells = n /\
  Forall (fun j => j <= g)%nat cells.
Proof.
  revert cells. induction n as [|n IH]; intros cells; cbn [cell_lists].
  - split; [now intros [<- | []] | intros [->%length_zero_iff_nil _]; now left].
  - rewrite in_flat_map. split.
    + intros (j & Hj%in_seq & (rest & <- & [<- ?]%IH)%in_map_iff).
      split; [easy | constructor; [lia | easy]].
    + destruct cells as [|j rest]; [easy|]. intros [[= size] [Hj ?]%Forall_cons_iff]. exists j.
      split; [apply in_seq; lia | now apply in_map, IH].
Qed.

(** The greatest of some terms is one of them, and no smaller than any. *)
Lemma greatest_is_a_term {A : Type} (term : A -> R) l a : In a l ->
  exists b, In b l /\ greatest term l = term b /\ term a <= term b.
Proof.
  destruct l as [|first l]; [easy|]. revert a. cbn [greatest].
  induction l as [|c l IH]; intros a Ha.
  - exists first. destruct Ha as [<- | []]. simpl. auto using Rle_refl.
  - assert (a = c \/ In a (first :: l)) as [-> | (b & Hb & E & ?)%IH] by (simpl in *; intuition).
    1: destruct (IH first (in_eq _ _)) as (b & Hb & E & _).
    all: cbn [fold_right]; rewrite E; unfold Rmax; destruct Rle_dec; [exists b | exists c].
    all: simpl in *; intuition lra.
Qed.

Lemma nearest_whole n a : - / 2 <= a <= INR n + / 2 -> exists c, (c <= n)%nat /\
  - / 2 <= a - INR c <= / 2.
Proof.
  induction n as [|n IH]; intros Ha; [exists O; simpl in *; split; [easy | lra]|].
  destruct (Rle_dec a (INR n + / 2)).
  - destruct IH as (c & ? & ?); [lra|]. exists c. auto.
  - exists (S n). rewrite S_INR in *. split; [easy | lra].
Qed.

(** An increasing sequence, rounded, counts some list's tokens in the cells up to j. *)
Lemma rounded_counts (a : vec) g : (forall i j, (i <= j)%nat -> 0 <= a i <= a j) ->
  forall n, (forall j, (j < g)%nat -> a j <= INR n + / 2) ->
  exists cells, In cells (cell_lists g n) /\ forall j, (j < g)%nat ->
    Rabs (a j - Sum_over cells (fun k => if (k <=? j)%nat then 1 else 0)) <= / 2.
Proof.
  intros increasing. setoid_rewrite in_cell_lists. setoid_rewrite Forall_forall.
  induction g as [|g IH]; intros n small.
  - exists (repeat O n). repeat split; [apply repeat_length | now intros k ->%repeat_spec | lia].
  - (* Round the last number to c. Place c tokens by induction, and the other n - c in the last
       cell. *)
    destruct (nearest_whole n (a g)) as (c & Hc & near).
    { pose proof (increasing g g (le_n g)). pose proof (small g (le_n _)). lra. }
    destruct (IH c) as (cells & [size range] & counts);
      [intros j Hj; pose proof (increasing j g ltac:(lia)); lra|].
    exists (cells ++ repeat (S g) (n - c)). repeat split.
    + rewrite app_length, repeat_length. lia.
    + intros k [?%range | ->%repeat_spec]%in_app_or; lia.
    + (* Those in the last cell count for no j, and at j = g all the other c do. *)
      intros j Hj. rewrite Sum_over_app, (Sum_over_ext (repeat _ _) _ (fun _ => 0)),
        Sum_over_const, Rmult_0_r, Rplus_0_r
        by (intros k ->%repeat_spec; now rewrite leb_correct_conv).
      destruct (Nat.eq_dec j g) as [-> |]; [|apply counts; lia].
      rewrite (Sum_over_ext _ _ (fun _ => 1)), Sum_over_const, size
        by (intros k Hk%range; now rewrite leb_correct).
      apply Rabs_le. lra.
Qed.

(** * Ramps *)

Section Ramps.
  Variables (low h : R).
  Hypothesis Hh : 0 < h.
  Let c := centre low h.
  Let ramp := area_ramp low h.

  Lemma centres_increase i j : (i <= j)%nat -> c i <= c j.
  Proof. intros H%le_INR. unfold c, centre. nra. Qed.

  (** Ramp j is h left of centre j, falls with slope 1, and is 0 from the next centre on. *)
  Lemma ramp_cases j y : c (S j) = c j + h /\
    (y O <= c j /\ ramp j y = h \/ c j <= y O <= c (S j) /\ ramp j y = c (S j) - y O \/
      c (S j) <= y O /\ ramp j y = 0).
  Proof.
    unfold ramp, area_ramp, c, centre, Rmin, Rmax. rewrite S_INR. repeat destruct Rle_dec; lra.
  Qed.

  Lemma ramp_at_centre j k : ramp j (point (c k)) = h * if (k <=? j)%nat then 1 else 0.
  Proof.
    pose proof (ramp_cases j (point (c k))) as H. change (point ?a O) with a in H.
    destruct (Nat.leb_spec k j) as [L%centres_increase | L%centres_increase]; lra.
  Qed.

  (** At each place only one ramp moves. *)
  Lemma ramps_steady g y z :
    Sum g (fun j => Rabs (ramp j y - ramp j z)) <= Rabs (Rmin (y O) (c g) - Rmin (z O) (c g)).
  Proof.
    induction g as [|g IH]; [apply Rabs_pos|]. cbn [Sum].
    eapply Rle_trans; [apply Rplus_le_compat_r, IH|]. clear IH.
    destruct (ramp_cases g y) as [step Hy], (ramp_cases g z) as [_ Hz]. unfold Rmin.
    repeat destruct Rle_dec; split_Rabs; lra.
  Qed.

  Lemma weighted_ramps_le g (s a : vec) : (forall j, Rabs (s j) <= 1) ->
    Rabs (Sum g (fun j => s j * a j)) <= Sum g (fun j => Rabs (a j)).
  Proof.
    intros Hs. eapply Rle_trans; [apply Sum_abs | apply Sum_le]. intros j _.
    rewrite <- (Rmult_1_l (Rabs (a j))). now apply Rabs_mult_le, Rle_refl.
  Qed.

  Lemma means_of_ramps g s mu nu :
    mean mu (fun y => Sum g (fun j => s j * ramp j y))
      - mean nu (fun y => Sum g (fun j => s j * ramp j y)) =
    Sum g (fun j => s j * (mean mu (ramp j) - mean nu (ramp j))).
  Proof. rewrite !mean_Sum, <- Sum_minus. apply Sum_ext. intros. rewrite !mean_scale. ring. Qed.

  (** The ramps, each with the sign of its difference, add up to a potential. *)
  Lemma areas_below_W1 g mu nu r : W1_le 1 mu nu r -> area_distance low h g mu nu <= r.
  Proof.
    intros near. set (s j := if Rle_dec 0 (mean mu (ramp j) - mean nu (ramp j)) then 1 else -1).
    eapply Rle_trans; [|apply (near (fun y => Sum g (fun j => s j * ramp j y)))].
    - (* Its two means differ by the sum of the differences of the areas. *)
      rewrite means_of_ramps. eapply Rle_trans; [apply Sum_le | apply Rle_abs].
      intros j _. unfold s. fold ramp. destruct Rle_dec; split_Rabs; lra.
    - (* It is 1-Lipschitz, since only one ramp moves at a time. *)
      intros y z. rewrite euclid_line, <- Sum_minus,
        (Sum_ext g _ (fun j => s j * (ramp j y - ramp j z))) by (intros; ring).
      eapply Rle_trans;
        [apply weighted_ramps_le; intros j; unfold s; destruct Rle_dec; apply Rabs_le; lra|].
      eapply Rle_trans; [apply ramps_steady|]. unfold Rmin.
      repeat destruct Rle_dec; split_Rabs; lra.
  Qed.

  (** The broken line through the values of a potential at the centres. *)
  Section Potential.
    Variable psi : vec -> R.
    Hypothesis Hpsi : potential 1 psi.
    Let at_centre (j : nat) : R := psi (point (c j)).
    Let fall (j : nat) : R := (at_centre j - at_centre (S j)) / h.
    Let line (g : nat) (y : vec) : R := at_centre g + Sum g (fun j => fall j * ramp j y).

    Let near_centre y j : Rabs (psi y - at_centre j) <= Rabs (y O - c j).
    Proof. rewrite <- (euclid_line y (point (c j)) : _ = Rabs (y O - c j)). apply Hpsi. Qed.

    Let fall_spec j : fall j * h = at_centre j - at_centre (S j).
    Proof. unfold fall. field. lra. Qed.

    (** One more centre changes the line only to the right of the last one. *)
    Lemma line_step g y : (y O <= c g -> line (S g) y = line g y) /\
      (c g <= y O -> line (S g) y = at_centre (S g) + fall g * ramp g y).
    Proof.
      unfold line. cbn [Sum]. split; intros Hy.
      - replace (ramp g y) with h by (pose proof (ramp_cases g y); lra). rewrite fall_spec. ring.
      - rewrite Sum_zero; [ring|]. intros j Hj%centres_increase.
        replace (ramp j y) with 0 by (pose proof (ramp_cases j y); lra). ring.
    Qed.

    Lemma line_at_centre g k : (k <= g)%nat -> line g (point (c k)) = at_centre k.
    Proof.
      intros Hk. induction Hk as [|g Hk IH].
      - unfold line. rewrite Sum_zero; [ring|]. intros j Hj.
        rewrite ramp_at_centre, leb_correct_conv by easy. ring.
      - rewrite <- IH. now apply line_step, centres_increase.
    Qed.

    (** Sharing a token between the two nearest centres moves it by at most h/2 on average. *)
    Lemma line_is_near g y : low <= y O <= c g + h / 2 -> Rabs (psi y - line g y) <= h / 2.
    Proof.
      induction g as [|g IH]; intros Hy.
      - (* With one centre, every point is within h/2 of it. *)
        unfold line. rewrite Rplus_0_r. eapply Rle_trans; [apply near_centre|].
        apply Rabs_le. unfold c, centre in *. simpl in *. lra.
      - (* Left of centre g nothing has changed. Right of centre g + 1 the line is constant. *)
        destruct (line_step g y) as [below above], (Rle_dec (y O) (c g));
          [rewrite below by easy; apply IH; lra|].
        rewrite above by lra. clear IH below above.
        generalize (near_centre y g) (near_centre y (S g)).
        destruct (ramp_cases g y) as [step [| [[? ->] | [? ->]]]]; [lra | | split_Rabs; lra].
        (* Between them, at the distance t from centre g, it errs by at most 2 t (h - t)/h <=
           h/2. *)
        rewrite (Rabs_pos_eq (y O - c g)), (Rabs_left1 (y O - c (S g))), !Rabs_le_iff by lra.
        replace (at_centre g) with (fall g * h + at_centre (S g)) by (rewrite fall_spec; ring).
        rewrite step in *. pose proof (pow2_ge_0 (2 * (y O - c g) - h)). intros first second.
        split; apply (Rmult_le_reg_l _ _ _ Hh); nra.
    Qed.

    (** So against a context on the centres, W_1 is at most h/2 plus the differences of the
        areas. *)
    Lemma potential_below_areas g n mu cells :
      context_on (fun y => low <= y O <= c g + h / 2) mu -> In cells (cell_lists g n) ->
      forall Omega, context_on Omega (on_centres low h n cells) ->
      Rabs (mean mu psi - mean (on_centres low h n cells) psi)
        <= h / 2 + area_distance low h g mu (on_centres low h n cells).
    Proof.
      intros Hmu [_ range]%in_cell_lists Omega Hnu. set (nu := on_centres _ _ _ _) in *.
      (* Exchange psi for its broken line. *)
      replace (_ - _)
        with (mean mu (fun y => psi y - line g y) + (mean mu (line g) - mean nu (line g))).
      - (* Under mu that costs h/2. The line is a sum of ramps, with slopes of at most 1. *)
        apply Rabs_plus_le; [apply (mean_abs_le _ mu Hmu), line_is_near|].
        unfold line. rewrite !mean_plus, (mean_const _ mu Hmu), (mean_const _ nu Hnu).
        replace (_ - _) with (Sum g (fun j => fall j * (mean mu (ramp j) - mean nu (ramp j))))
          by (rewrite <- means_of_ramps; ring).
        apply weighted_ramps_le. intros j. generalize (near_centre (point (c j)) (S j)).
        fold (at_centre j). rewrite <- fall_spec, (proj1 (ramp_cases j (point 0))). unfold point.
        split_Rabs; nra.
      - (* Under nu it costs nothing, as the two agree at the centres. *)
        rewrite mean_minus. enough (mean nu (line g) = mean nu psi) by lra.
        rewrite Forall_forall in range.
        apply Sum_over_ext. intros ? (k & <- & Hk%range)%in_map_iff. simpl. f_equal.
        now apply line_at_centre.
    Qed.
  End Potential.

  (** Rounding the areas to multiples of h/n gives an anchor. *)
  Lemma near_anchor Omega g n mu : (1 <= n)%nat -> context_on Omega mu ->
    exists cells, In cells (cell_lists g n) /\ area_distance low h g mu (on_centres low h n cells)
      <= INR g * (h / INR n * / 2).
  Proof.
    intros Hn%INR_ge_1 Hmu. assert (Hs : 0 < INR n / h) by (apply Rdiv_lt_0_compat; lra).
    (* In units of h/n the areas increase from 0 to n, so they can be rounded to counts of
       tokens. *)
    destruct (rounded_counts (fun j => mean mu (fun y => INR n / h * ramp j y)) g) with (n := n)
      as (cells & listed & near).
    - intros i j Hij.
      split; [rewrite <- (mean_const Omega mu Hmu 0)|]; apply (mean_le Omega mu Hmu); intros y _.
      + apply Rmult_le_pos; [|pose proof (ramp_cases i y)]; lra.
      + apply Rmult_le_compat_l; [lra|]. apply centres_increase in Hij.
        pose proof (ramp_cases i y). pose proof (ramp_cases j y). lra.
    - intros j _. rewrite <- (mean_const Omega mu Hmu (_ + _)). apply (mean_le Omega mu Hmu).
      intros y _.
      assert (ramp j y <= h) by apply Rmin_r. assert (INR n / h * h = INR n) by (field; lra). nra.
    - (* The anchor's areas are those counts, so each of the g areas is off by at most half a
         unit. *)
      exists cells. split; [easy|]. apply Sum_le_const. intros j Hj%near. fold ramp.
      assert (0 < h / INR n) by (apply Rdiv_lt_0_compat; lra).
      eapply Rle_trans;
        [right | apply (Rabs_mult_le (h / INR n)); [apply Rabs_le; lra | exact Hj]].
      rewrite mean_scale. unfold mean at 2, on_centres. rewrite Sum_over_map. cbn [fst snd].
      rewrite (Sum_over_ext cells _ (fun k => h / INR n * if (k <=? j)%nat then 1 else 0)),
        Sum_over_scale
        by (intros; fold c; rewrite ramp_at_centre; lra).
      f_equal. field. lra.
  Qed.
End Ramps.

(** * The network *)

Section Network.
  Variable Omega : vec -> Prop.

  Lemma formula_abs f : formula 1 Omega f -> formula 1 Omega (fun mu x => Rabs (f mu x)).
  Proof.
    intros Hf. generalize (formula_max _ _ _ _ Hf (formula_scale _ _ (-1) _ Hf)). apply formula_ext.
    intros. unfold Rmax. destruct Rle_dec; split_Rabs; lra.
  Qed.

  Lemma formula_minus f g : formula 1 Omega f -> formula 1 Omega g ->
    formula 1 Omega (fun mu x => f mu x - g mu x).
  Proof.
    intros Hf Hg. generalize (formula_plus _ _ _ _ Hf (formula_scale _ _ (-1) _ Hg)).
    apply formula_ext. intros. ring.
  Qed.

  (** Each term of the network is 1-Lipschitz in both arguments, and layers compute it. *)
  Lemma steady_term low h g nu v z : 0 < h ->
    steady_formula 1 Omega (fun mu x => v - area_distance low h g mu nu - Rabs (x O - z)).
  Proof.
    intros Hh. assert (query : formula 1 Omega (fun _ x => x O)).
    { generalize (formula_plane 1 Omega (point 1)). apply formula_ext. intros. unfold dot, point.
      simpl. ring. }
    repeat split.
    - (* In the query. *)
      intros. rewrite euclid_line. split_Rabs; lra.
    - (* In the context: the areas move by no more than W_1. *)
      intros mu mu' x r _ _ _ near%(areas_below_W1 low h Hh g). eapply Rle_trans; [|exact near].
      clear.
      replace (_ - _) with (area_distance low h g mu' nu - area_distance low h g mu nu) by ring.
      unfold area_distance. rewrite <- Sum_minus. eapply Rle_trans; [apply Sum_abs | apply Sum_le].
      intros j _. split_Rabs; lra.
    - (* It is made of constants, ramps, means and absolute values. *)
      repeat apply formula_minus;
        [apply formula_const | | apply formula_abs, formula_minus, formula_const; easy].
      unfold area_distance. induction g as [|g IH]; cbn [Sum]; [apply formula_const|].
      apply formula_plus, formula_abs, formula_minus, formula_const; [easy|].
      apply (formula_mean 1 Omega (fun _ => area_ramp low h g)), formula_min, formula_const.
      apply formula_max, formula_const. now apply formula_minus; [apply formula_const|].
  Qed.

  (** So is the greatest of such terms, plus a constant. *)
  Lemma steady_greatest {A : Type} rho (term : context -> vec -> A -> R) l :
    (forall a, steady_formula 1 Omega (fun mu x => term mu x a)) ->
    steady_formula 1 Omega (fun mu x => rho + greatest (term mu x) l).
  Proof.
    intros H. assert (steady_formula 1 Omega (fun mu x => greatest (term mu x) l))
      as [[query measure] built].
    { destruct l as [|a l]; [apply (steady_const 1 Omega 0)|].
      induction l; [apply H | now apply steady_max]. }
    assert (E : forall a b, rho + a - (rho + b) = a - b) by (intros; ring).
    repeat split; intros; rewrite ?E; auto. now apply formula_plus; [apply formula_const|].
  Qed.
End Network.

Lemma centre_inside low h j k : 0 < h -> (j < k)%nat -> low <= centre low h j <= low + INR k * h.
Proof. intros Hh H%le_INR. rewrite S_INR in H. pose proof (pos_INR j). unfold centre. nra. Qed.

Lemma on_centres_inside low h g n cells : 0 < h -> (1 <= n)%nat -> In cells (cell_lists g n) ->
  context_on (fun y => low <= y O <= low + INR (S g) * h) (on_centres low h n cells).
Proof.
  intros Hh Hn%INR_ge_1 [size range]%in_cell_lists. rewrite Forall_forall in range. split.
  - intros w y (j & [= <- <-] & Hj%range)%in_map_iff.
    split; [apply Rinv_0_lt_compat; lra | apply centre_inside; [easy | lia]].
  - unfold on_centres. rewrite Sum_over_map. cbn [fst]. rewrite Sum_over_const, size. field. lra.
Qed.

Lemma near_query low w Q a : 0 < w -> (1 <= Q)%nat -> low <= a <= low + INR Q * w ->
  exists q, In q (seq 0 Q) /\ Rabs (a - centre low w q) <= w / 2.
Proof.
  intros Hw HQ Ha. assert (E : (a - low) / w * w = a - low) by (field; lra).
  destruct (nearest_whole (Q - 1) ((a - low) / w - / 2)) as (q & Hq & near);
    [rewrite minus_INR by easy; simpl; nra|].
  exists q. split; [apply in_seq; lia | apply Rabs_le; unfold centre; nra].
Qed.

Theorem lipschitz_on_a_line_holds : lipschitz_on_a_line.
Proof.
  intros low h g n Q F Hh Hn HQ L Omega HF. split.
  (* The formula is a network in C_1, because each of its terms is. *)
  { apply steady_network; [|apply steady_greatest; intros; now apply steady_term].
    exists (Rabs low + Rabs (low + L)). intros y [? ?].
    apply magnitude_le; unfold square, dot; simpl; split_Rabs; nra. }
  intros mu x Hmu Hx. pose proof (INR_ge_1 n Hn). pose proof (INR_ge_1 Q HQ).
  pose proof (pos_INR g).
  assert (Hw : 0 < L / INR Q) by (apply Rdiv_lt_0_compat; unfold L; rewrite ?S_INR; nra).
  assert (whole : INR Q * (L / INR Q) = L) by (field; lra).
  (* At any anchor (nu, z), the value of F differs from F(mu, x) by at most the distance of the two.
     So no term is more than h/2 above F(mu, x). *)
  assert (anchors : forall cells q, In cells (cell_lists g n) -> In q (seq 0 Q) ->
    let nu := on_centres low h n cells in let z := centre low (L / INR Q) q in
    Rabs (F mu x - F nu (point z)) <= h / 2 + area_distance low h g mu nu + Rabs (x O - z)).
  { intros cells q listed Hq%in_seq nu z.
    pose proof (on_centres_inside low h g n cells Hh Hn listed) as Hnu.
    rewrite <- (euclid_line x (point z) : _ = Rabs (x O - z)).
    apply (both_arguments 1 Omega); trivial.
    - unfold Omega. rewrite <- whole. apply centre_inside; [easy | lia].
    - intros psi Hpsi. apply potential_below_areas with Omega; trivial.
      now replace (centre low h g + h / 2) with (low + L)
        by (unfold centre, L; rewrite S_INR; lra). }
  (* Some anchor is near (mu, x), so its term is not far below F(mu, x). *)
  destruct (near_anchor low h Hh Omega g n mu Hn Hmu) as (cells & listed & close).
  destruct (near_query low (L / INR Q) Q (x O) Hw HQ) as (q & Hq & near); [now rewrite whole|].
  (* The greatest term lies between those two bounds, and the network adds the constant that centres
     it. *)
  unfold line_network. fold L. set (term := fun anchor : list nat * nat => _).
  destruct (greatest_is_a_term term _ _ (in_prod _ _ _ _ listed Hq))
    as ([cells' q'] & [listed' Hq']%in_prod_iff & -> & best).
  generalize (anchors _ _ listed Hq) (anchors _ _ listed' Hq'). unfold term in *.
  cbn [fst snd] in *. cbv zeta.
  replace ((L - h) / (2 * INR n)) with (INR g * (h / INR n * / 2))
    by (unfold L; rewrite S_INR; field; lra).
  replace (L / (2 * INR Q)) with (L / INR Q / 2) by (field; lra). rewrite !Rabs_le_iff. lra.
Qed.
